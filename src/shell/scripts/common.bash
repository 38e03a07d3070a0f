# What bash and zsh have in common. Both read this file, after their own `init` file and before the rc files.

# Takes over the exported variables of another shell, such as the PATH that a person sets in fish.
__belay_import() {
  local __belay_flag __belay_text
  local __belay_print='/bin/sh -c "unset PWD OLDPWD SHLVL _; echo; echo BELAY_BEGIN; export -p; echo BELAY_END"'
  # Most people set PATH for interactive shells only, but such a start may also end early, in tmux.
  for __belay_flag in -i -l; do
    __belay_text=$("$1" -l "$__belay_flag" -c "$__belay_print" </dev/null 2>/dev/null | command sed '/^BELAY_END$/q')
    [[ $__belay_text == *BELAY_BEGIN*BELAY_END ]] || continue
    __belay_text=${__belay_text#*BELAY_BEGIN}
    builtin eval "${__belay_text%BELAY_END}" 2>/dev/null
    return 0
  done
}

# For rc files that leave the shell, as `exec fish` and `tmux attach; exit` do. It is only used after a normal start has
# failed, because the redirections of `exec 3>file` do not last when `exec` is a function.
__belay_keep_shell() {
  function exec {
    ((${BASH_SUBSHELL:-${ZSH_SUBSHELL:-0}})) && builtin exec "$@"
    local __belay_word
    for __belay_word in "$@"; do
      case ${__belay_word##*/} in fish | zsh) __belay_import "$__belay_word" && break ;; esac
    done
    return 0
  }
  function exit {
    ((${BASH_SUBSHELL:-${ZSH_SUBSHELL:-0}})) && builtin exit "$@"
    return 0
  }
  __belay_kept=yes
}

__belay_release_shell() {
  [[ -z ${__belay_kept-} ]] || builtin unset -f exec exit
}

# A sandbox keeps vim from replacing ~/.viminfo, and vim then stops at an error each time that it exits.
__belay_wrap_vim() {
  local __belay_name
  for __belay_name in vim vi; do
    [[ $__belay_name == vim || /usr/bin/vi -ef /usr/bin/vim ]] || continue
    builtin alias "$__belay_name" || builtin typeset -f "$__belay_name" || ! command -v "$__belay_name" ||
      builtin eval "function $__belay_name { command $__belay_name -i NONE \"\$@\"; }"
  done >/dev/null 2>&1
}

# People often point these names at other programs, or add flags such as `-i`. A model expects the standard ones.
__belay_standard=(awk cat cd chmod chown cp curl cut date df diff du echo egrep fgrep find grep head kill less ln ls
  man mkdir more mv ping ps rm rmdir sed sort tail tar time top touch tree uniq wc wget which xargs)

# Whether the command that has just run loaded an rc file again. Its settings then count as the person's, not the model's.
__belay_reloaded_rc() {
  [[ -n $__belay_text ]] || IFS= builtin read -r -d '' __belay_text <"$__belay_script"
  case $__belay_text in *bashrc* | *zshrc* | *profile* | *_aliases*) return 0 ;; esac
  return 1
}

# Whether a variable's name, or a script, has a word that may announce a secret. The server judges the names.
__belay_hints_at_secret() {
  case $1 in
    *[Pp][Aa][Ss][Ss]* | *[Pp][Ww]* | *[Ss][Ee][Cc][Rr][Ee][Tt]* | *[Tt][Oo][Kk][Ee][Nn]* | *[Kk][Ee][Yy]*) return 0 ;;
    *[Aa][Uu][Tt][Hh]* | *[Cc][Rr][Ee][Dd]* | *_[Pp][Aa][Tt] | *_PAT[!A-Z]* | *SALT* | *PSK*) return 0 ;;
  esac
  return 1
}

# Runs at each prompt and at the shell's exit. A temporary shell has no prompt for a person to see.
__belay_save() {
  [[ -z $__belay_handover || -n $__belay_state ]] && __belay_save_exports
  [[ -n $__belay_handover ]] || return 0
  __belay_use_rc_settings
  __belay_dump "$__belay_handover"
  PS1=
}

# The main shell's part while a temporary shell runs a command: it writes its state to the file, and waits for the line
# that takes over what the command changed. The prompt's hooks thus run once, afterwards, as for any command.
__belay_lend() {
  __belay_dump "$1"
  __belay_mark L
  __belay_reply=
  while [[ $__belay_reply != *"$__belay_nonce"* ]]; do
    builtin read -r __belay_reply || { __belay_reply=; break; }
  done
}
