# Belay's side of an interactive zsh. `init.bash` explains the marks and the reasons that the two share.
__belay_nonce=$BELAY_NONCE __belay_script=$BELAY_SCRIPT __belay_exports=$BELAY_EXPORTS __belay_state= __belay_code=0
__belay_handover=${BELAY_STATE-} __belay_saved= __belay_text=
unset BELAY_NONCE BELAY_SCRIPT BELAY_EXPORTS BELAY_STATE BELAY_STARTUP
if [[ -n $BELAY_ZDOTDIR ]]; then ZDOTDIR=$BELAY_ZDOTDIR; else unset ZDOTDIR; fi
unset BELAY_ZDOTDIR
# Each of these would stop at a question, or write over the terminal, while the shell starts.
DISABLE_AUTO_UPDATE=true POWERLEVEL9K_DISABLE_CONFIGURATION_WIZARD=true POWERLEVEL9K_DISABLE_INSTANT_PROMPT=true
zmodload zsh/parameter
# The safety net would keep compinit from renaming its new cache, which would leave a file in the home folder at each start.
compdump() { : }

__belay_mark() {
  builtin printf '\033]7770;%s;%s;%s;%s;%s\007' "$__belay_nonce" "$1" "${2-}" "${PWD-}" "$__belay_nonce" >/dev/tty
}

# Models write for bash. While a command runs, these options make zsh read it as bash would, and aliases that would
# defeat it are off. At the prompt the person's own settings are back, for their hooks and their typing.
__belay_rc_options=(no_nomatch no_bad_pattern no_equals clobber glob case_glob no_extended_glob no_null_glob
  no_csh_null_glob no_glob_dots no_mark_dirs no_ignore_braces no_brace_ccl no_rc_quotes no_rc_expand_param no_multios
  no_magic_equal_subst no_cdable_vars rm_star_silent no_print_exit_value no_warn_create_global)
__belay_rc_aliases=() __belay_extra=() __belay_changed=() __belay_hidden=

# These options can break the person's own functions, so each is set only for a script that seems to rely on it.
__belay_choose_options() {
  builtin emulate -L zsh -o extended_glob
  [[ -n $__belay_text || ! -r $__belay_script ]] || __belay_text=$(<$__belay_script)
  local text=" ${__belay_text[1,20000]}"
  __belay_extra=()
  [[ $text == *(setopt|emulate|'${(')* ]] && return 0
  [[ $text == *echo* ]] && __belay_extra+=(bsd_echo)
  [[ $text == *[[:space:]\;\(]\$[[:alpha:]_\{]* ]] && __belay_extra+=(sh_word_split)
  [[ $text == *BASH_REMATCH* ]] && __belay_extra+=(bash_rematch)
  # Arrays then count from 0, and the `:l` of `$image:latest` is no modifier.
  [[ $text == *(\$\{[[:IDENT:]]##\[[^@*]|\$[[:IDENT:]]##:[[:alpha:]][[:alpha:]])* ]] && __belay_extra+=(ksh_arrays)
  return 0
}

__belay_use_defaults() {
  local __belay_name
  __belay_choose_options
  builtin unsetopt local_options
  __belay_changed=() __belay_hidden=yes
  for __belay_name in "${__belay_rc_options[@]}" "${__belay_extra[@]}"; do
    [[ -o $__belay_name ]] || { builtin setopt "$__belay_name"; __belay_changed+=("$__belay_name") }
  done
  ((${#__belay_rc_aliases[@]} == 0)) || builtin disable -a -- "${__belay_rc_aliases[@]}" 2>/dev/null
}

# An option or alias that the command has set itself is left alone from now on.
__belay_use_rc_settings() {
  [[ -n $__belay_hidden ]] || return 0
  local __belay_name
  for __belay_name in "${__belay_rc_options[@]}"; do
    [[ -o $__belay_name ]] || __belay_reloaded_rc || __belay_rc_options=("${(@)__belay_rc_options[@]:#$__belay_name}")
  done
  for __belay_name in "${__belay_rc_aliases[@]}"; do
    builtin alias -- "$__belay_name" >/dev/null && [[ -z ${dis_aliases[$__belay_name]-}${dis_galiases[$__belay_name]-} ]] &&
      ! __belay_reloaded_rc && __belay_rc_aliases=("${(@)__belay_rc_aliases[@]:#$__belay_name}")
    builtin enable -a -- "$__belay_name" 2>/dev/null
  done
  ((${#__belay_changed[@]} == 0)) || builtin unsetopt "${__belay_changed[@]}"
  __belay_hidden= __belay_text=
}

__belay_start() {
  __belay_state=running __belay_job=$!
  [[ . -ef $PWD ]] || builtin cd -q -- "$PWD" 2>/dev/null
  __belay_use_defaults
  __belay_mark S "${!:-0}"
  return "$__belay_code"
}

__belay_end() {
  local __belay_status=$? __belay_line=
  [[ -n $__belay_state ]] || return 0
  builtin unsetopt local_options err_exit err_return verbose pipe_fail
  builtin setopt unset
  [[ $__belay_state == running && $! != $__belay_job ]] && builtin kill -0 "$!" && __belay_mark J
  if [[ $__belay_state == running ]]; then
    __belay_state=draining __belay_code=$__belay_status
    __belay_save_exports
    __belay_saved=yes
    __belay_mark E "$__belay_status"
  fi
  while [[ -t 0 && $__belay_line != *"$__belay_nonce"* ]]; do
    builtin read -r -t 1 __belay_line || __belay_mark R "$__belay_code"
  done
  __belay_state=
  __belay_use_rc_settings
  __belay_arm
}

__belay_item() {
  builtin printf '\0%s\0%s\0%s' "$1" "${2-}" "${3-}"
}

# `typeset -p` would leave out hidden values, and fail on tied and special variables.
__belay_dump_variable() {
  local __belay_flags=-g __belay_value
  local -a __belay_words
  [[ $2 == *-export* ]] && __belay_flags+=x
  [[ $2 == *-readonly* ]] && __belay_flags+=r
  case $2 in
    association*) __belay_flags+=A __belay_words=("${(@kvP)1}") ;;
    array*) __belay_flags+=a __belay_words=("${(@P)1}") ;;
    integer*) __belay_flags+=i ;;
    float*) __belay_flags+=F ;;
  esac
  if [[ $2 == a* && $#__belay_words == 0 ]]; then __belay_value="()"
  elif [[ $2 == a* ]]; then __belay_value="(${(j: :)${(@qqqq)__belay_words}})"
  else __belay_value=${(qqqq)${(P)1}}
  fi
  __belay_item variable $1 "typeset $__belay_flags $1=$__belay_value"
}

# Appends the shell's state to a file, in the form that `carry-over.ts` reads.
__belay_dump() {
  local __belay_name __belay_value __belay_options=
  for __belay_name __belay_value in "${(@kv)options[@]}"; do
    [[ $__belay_value == on ]] && __belay_value=setopt || __belay_value=unsetopt
    __belay_options+="builtin $__belay_value $__belay_name"$'\n'
  done
  builtin emulate -L zsh
  {
    __belay_item begin
    __belay_item option '' $__belay_options
    for __belay_name __belay_value in "${(@kv)parameters}"; do
      [[ $__belay_name == [[:alpha:]_]* && $__belay_value != (undefined|*-local*|array*-tied*) ]] || continue
      [[ $__belay_value != *-special* || $__belay_name == (*PATH|HOME|IFS|LANG|LC_*|TERM*|PS1|*NULLCMD) ]] || continue
      __belay_dump_variable $__belay_name $__belay_value
    done
    for __belay_name in ${(k)functions}; do
      # Completion defines a thousand functions that are loaded on first use, and no command needs them.
      [[ $__belay_name == __belay_* || ($__belay_name == _* && $functions[$__belay_name] == 'builtin autoload -X'*) ]] && continue
      __belay_item function $__belay_name && builtin functions -- $__belay_name
    done
    for __belay_name in ${(k)aliases} ${(k)galiases}; do
      __belay_item alias $__belay_name && builtin alias -L -- $__belay_name
    done
    for __belay_name in ${(k)saliases}; do __belay_item alias $__belay_name && builtin alias -sL -- $__belay_name; done
    __belay_item directory current "builtin cd -q -- ${(qqqq)PWD}; OLDPWD=${(qqqq)OLDPWD}"
    __belay_item setting directories "dirstack=(${dirstack:+${(j: :)${(@qqqq)dirstack}}})"
    __belay_item setting umask 'builtin umask ' && builtin umask
    __belay_item setting open-files 'builtin ulimit -Sn ' && builtin ulimit -Sn
    __belay_item end && builtin printf '\0'
  } >>$1 2>/dev/null
}

__belay_save_exports() {
  builtin emulate -L zsh
  [[ -n $__belay_exports ]] || return 0
  local __belay_name __belay_lines=
  for __belay_name in ${(k)parameters[(R)*-export*]}; do
    __belay_lines+="export $__belay_name=${(qqqq)${(P)__belay_name}}"$'\n'
  done
  # Then those that are not exported, since a command can print them.
  local __belay_others=
  if __belay_hints_at_secret "${__belay_text[1,20000]}"; then
    for __belay_name in ${(k)parameters[(R)scalar]}; do
      __belay_hints_at_secret $__belay_name && __belay_others+="export $__belay_name=${(qqqq)${(P)__belay_name}}"$'\n'
    done
  fi
  builtin print -rN -- $__belay_lines "$__belay_others" 2>/dev/null 1<>$__belay_exports
}

__belay_prompt() {
  __belay_end
  __belay_arm
  [[ -n $__belay_saved && -z $__belay_handover && ${#precmd_functions[@]}${+functions[precmd]} == 10 ]] || __belay_save
  __belay_saved=
  __belay_mark P
}

__belay_exit() {
  ((ZSH_SUBSHELL)) && return 0
  { builtin unsetopt local_options err_exit err_return xtrace; builtin setopt unset; __belay_save; __belay_mark X } 2>/dev/null
}

# A failure under `set -e` runs only this trap, and not the exit hooks. Those serve a script that sets its own trap.
trap __belay_exit EXIT

# A trap function that returns a failure interrupts the script, whatever that does about SIGINT.
TRAPURG() {
  { [[ $__belay_state != running ]] || return 130 } 2>/dev/null
}

__belay_hook() {
  builtin emulate -L zsh
  [[ $precmd_functions[-1] == __belay_prompt ]] || precmd_functions=(${precmd_functions:#__belay_prompt} __belay_prompt)
  zshexit_functions=(${zshexit_functions:#__belay_exit} __belay_exit)
}

__belay_arm() {
  __belay_hook
  builtin setopt aliases hist_ignore_space no_check_jobs
  # A function cannot turn xtrace off for its caller.
  builtin alias __belay='{ __belay_start && :; builtin . "$__belay_script" 0<&2 1>&2 2>&1 } always { { __belay_end; builtin unsetopt xtrace } 2>/dev/null }'
  builtin alias __belay_typed='{ __belay_start && :; builtin eval "$__belay_text" 0<&2 1>&2 2>&1 } always { { __belay_end; builtin unsetopt xtrace } 2>/dev/null }'
  [[ ${(t)TMOUT-} == *readonly* ]] || builtin unset TMOUT
  [[ ${(t)HISTFILE-} == *readonly* ]] || builtin unset HISTFILE
}

__belay_finish() {
  builtin unsetopt local_options err_exit err_return xtrace verbose
  builtin setopt unset
  __belay_release_shell
  __belay_wrap_vim
  local __belay_name
  for __belay_name in "${__belay_standard[@]}"; do
    [[ -z ${aliases[$__belay_name]-} ]] || __belay_rc_aliases+=("$__belay_name")
  done
  # A global alias, such as `G` for `| grep`, would replace that word anywhere in a command.
  __belay_rc_aliases+=("${(@k)galiases[@]}")
  # The jobs of a temporary shell must outlive it.
  [[ -z $__belay_handover ]] || { PS1=; builtin unsetopt hup prompt_sp prompt_cr }
  builtin cd -- "$1" 2>/dev/null
  [[ -n ${GPG_TTY-} ]] && GPG_TTY=$TTY
  __belay_arm
}
