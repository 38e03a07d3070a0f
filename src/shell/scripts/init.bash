# Belay's side of an interactive bash, 3.2 or later. The guardian types `__belay` to run the script in BELAY_SCRIPT,
# and follows the shell by invisible marks: S (started), J (left a job), E (ended), R (E repeated), P (at the prompt),
# L (waiting for a temporary shell) and X (exiting).
__belay_nonce=$BELAY_NONCE __belay_script=$BELAY_SCRIPT __belay_exports=$BELAY_EXPORTS __belay_state= __belay_int=
# The last exit code, which the next script finds in $?.
__belay_code=0
# Only a temporary shell has this file, to which it writes its state at each prompt.
__belay_handover=${BELAY_STATE-} __belay_saved= __belay_text= __belay_hidden= __belay_prompted=
unset BELAY_NONCE BELAY_SCRIPT BELAY_EXPORTS BELAY_STATE BELAY_STARTUP

__belay_mark() {
  builtin printf '\033]7770;%s;%s;%s;%s;%s\007' "$__belay_nonce" "$1" "$2" "${PWD-}" "$__belay_nonce" >/dev/tty
}

__belay_writable() {
  builtin local "$1" 2>/dev/null
}

# Models write for a bash with default settings. So the rc settings that would defeat them are off while a command
# runs, and back on at the prompt. Each has a command that turns it off, one that turns it on, and a test for it.
__belay_rc_off=() __belay_rc_on=() __belay_rc_test=()

__belay_note_setting() {
  builtin eval "$3" || return 0
  __belay_rc_off+=("$1") __belay_rc_on+=("$2") __belay_rc_test+=("$3")
}

__belay_note_rc_settings() {
  local name text
  for name in noclobber noglob; do
    __belay_note_setting "builtin set +o $name" "builtin set -o $name" "[[ -o $name ]]"
  done
  for name in autocd cdable_vars cdspell dotglob failglob nocaseglob nocasematch nullglob xpg_echo; do
    __belay_note_setting "builtin shopt -u $name" "builtin shopt -s $name" "builtin shopt -q $name 2>/dev/null"
  done
  builtin printf -v text %q "${CDPATH-}"
  __belay_writable CDPATH && __belay_note_setting CDPATH= "CDPATH=$text" '[[ ${CDPATH-} ]]'
  for name in "${__belay_standard[@]}"; do
    builtin alias "$name" >/dev/null 2>&1 || continue
    text=$(builtin alias "$name")
    [[ $text == "alias $name='$name --color=auto'" ]] && continue
    __belay_note_setting "builtin unalias $name" "builtin alias ${text#alias }" "builtin alias $name >/dev/null 2>&1"
  done
}

__belay_use_defaults() {
  local __belay_step
  for __belay_step in "${__belay_rc_off[@]}"; do builtin eval "$__belay_step" 2>/dev/null; done
  __belay_hidden=yes
}

# A setting that the command has turned on itself is left alone from now on.
__belay_use_rc_settings() {
  local __belay_index
  for __belay_index in ${__belay_hidden:+"${!__belay_rc_on[@]}"}; do
    if ! builtin eval "${__belay_rc_test[__belay_index]}"; then
      builtin eval "${__belay_rc_on[__belay_index]}"
    elif ! __belay_reloaded_rc; then
      builtin unset "__belay_rc_off[$__belay_index]" "__belay_rc_on[$__belay_index]" "__belay_rc_test[$__belay_index]"
    fi
  done
  __belay_hidden= __belay_text=
}

__belay_start() {
  builtin set +eu
  __belay_state=running __belay_job=$! __belay_prompted=
  # A directory that was deleted and made again is another one by the same name.
  [[ . -ef $PWD ]] || builtin cd -- "$PWD" 2>/dev/null
  # After Ctrl-C the end must be marked before other hooks print. This is undone later, since some hooks must be first.
  if __belay_writable PROMPT_COMMAND; then
    __belay_hooks=$PROMPT_COMMAND
    PROMPT_COMMAND='{ __belay_end; } 2>/dev/null && :'${PROMPT_COMMAND:+$'\n'}$PROMPT_COMMAND
    __belay_hooks_during=$PROMPT_COMMAND
  fi
  __belay_use_defaults
  __belay_mark S "$!"
  return "$__belay_code"
}

# Called after the script, and again before the prompt, since Ctrl-C skips the rest of the typed line.
__belay_end() {
  local __belay_status=$? __belay_last=${PIPESTATUS-} __belay_line=
  [[ $__belay_state && ! $__belay_prompted ]] || return "$__belay_status"
  # Bash 3 forgets that it was Ctrl-C.
  [[ $__belay_status/$__belay_last/$BASH_VERSINFO == 1/130/3 ]] && __belay_status=130
  builtin set +euxv +o pipefail
  [[ $__belay_state == running && $! != "$__belay_job" ]] && builtin kill -0 "$!" && __belay_mark J
  if [[ $__belay_state == running ]]; then
    __belay_state=draining __belay_code=$__belay_status
    # The server hides the values of secret variables in the output, so it needs them before the end is marked.
    __belay_save_exports
    __belay_saved=yes
    __belay_mark E "$__belay_status"
  fi
  # The guardian answers with the nonce. Input before that was left unread, and must not reach the prompt.
  # Ctrl-C and Ctrl-Z flush the terminal, and can take the mark with them, so it is repeated.
  while [[ -t 0 && $__belay_line != *"$__belay_nonce"* ]]; do
    builtin read -r -t 1 __belay_line || __belay_mark R "$__belay_code"
  done
  __belay_state=
  [[ $__belay_int ]] && builtin eval "$__belay_int"
  __belay_int=
  __belay_writable PROMPT_COMMAND && [[ $PROMPT_COMMAND == "$__belay_hooks_during" ]] && PROMPT_COMMAND=$__belay_hooks
  __belay_use_rc_settings
  __belay_arm
  return "$__belay_status"
}

__belay_item() {
  builtin printf '\0%s\0%s\0' "$1" "${2-}"
}

# Appends the shell's state to a file, in the form that `carry-over.ts` reads.
__belay_dump() (
  builtin trap - DEBUG ERR RETURN
  __belay_item begin
  __belay_item option && builtin set +o && builtin shopt -p
  builtin set +euxv -f
  __belay_item variable IFS && builtin declare -p IFS
  IFS=$'\n'
  for __belay_name in $(builtin compgen -P v -v; builtin compgen -P f -A function; builtin compgen -P a -a); do
    case $__belay_name in
      vIFS | f__belay_*) ;;
      v*) __belay_item variable "${__belay_name:1}" && builtin declare -p "${__belay_name:1}" ;;
      f*) __belay_item function "${__belay_name:1}" && builtin printf 'function ' && builtin declare -f -- "${__belay_name:1}" ;;
      a*) __belay_item alias "${__belay_name:1}" && builtin alias -- "${__belay_name:1}" ;;
    esac
  done
  __belay_item directory current && builtin printf 'builtin cd -- %q; OLDPWD=%q' "$PWD" "$OLDPWD"
  __belay_item directory stack && builtin printf 'builtin dirs -c'
  for ((__belay_index = ${#DIRSTACK[@]} - 1; __belay_index > 0; __belay_index--)); do
    builtin printf '; builtin pushd -n %q >/dev/null' "${DIRSTACK[__belay_index]}"
  done
  __belay_item setting exported-functions && builtin declare -Fx
  __belay_item setting umask && builtin printf 'builtin ' && builtin umask -p
  __belay_item setting open-files && builtin printf 'builtin ulimit -Sn ' && builtin ulimit -Sn
  __belay_item end && builtin printf '\0'
) >>"$1" 2>/dev/null

# Writes in place, up to a NUL: truncating a file is slow on some file systems.
__belay_save_exports() {
  [[ $__belay_exports ]] || return 0
  local __belay_head=
  [[ -n $__belay_text ]] || IFS= builtin read -r -d '' -n 20000 __belay_head <"$__belay_script"
  if __belay_hints_at_secret "${__belay_text:-$__belay_head}"; then
    builtin export -p && builtin printf '\0' && __belay_secret_variables && builtin printf '\0'
  else
    builtin export -p && builtin printf '\0\0'
  fi 2>/dev/null 1<>"$__belay_exports"
}

# Also those that are not exported, since a command can print them. Listing them is slow, so few scripts cause it.
__belay_secret_variables() {
  local __belay_name __belay_names
  builtin eval '__belay_names=(' '"${!'{{A..Z},{a..z}}'@}"' ')'
  for __belay_name in "${__belay_names[@]}"; do
    __belay_hints_at_secret "$__belay_name" && builtin declare -p "$__belay_name"
  done
  return 0
}

__belay_hook='{ __belay_prompt; } 2>/dev/null'

__belay_prompt() {
  __belay_end
  __belay_arm
  # Only another hook can have changed a variable since the command's end.
  [[ $__belay_saved && ! $__belay_handover && ${PROMPT_COMMAND[*]} == [[:space:]]"$__belay_hook" ]] || __belay_save
  __belay_saved=
  __belay_mark P
}

# `kill` must drop the rest of a script even if that traps SIGINT.
__belay_abort() {
  [[ $__belay_state == running && ! $__belay_prompted ]] || return 0
  # The prompt's subshell cannot clear the state, and would end the command again at each prompt that the signals cause.
  __belay_writable PROMPT_COMMAND || __belay_end
  # Bash 3 would die of the signal below. Its scripts run in a loop.
  ((BASH_VERSINFO[0] > 3)) || builtin break 9999
  [[ $__belay_int ]] || __belay_int=$(builtin trap -p INT)
  builtin trap - INT
  builtin kill -INT "$$"
}

# Scripts, rc files and themes replace hooks and aliases, so these are put back after every command.
__belay_arm() {
  if ! __belay_writable PROMPT_COMMAND; then
    # Audit set-ups make it read-only. The prompt's text can do the same work, though only in a subshell.
    # The subscript is evaluated in the shell itself, which thus learns that the command's end has been marked.
    [[ ${PROMPT_COMMAND[*]}${PS1-} == *__belay_prompt* ]] ||
      PS1='$({ __belay_prompt; } 2>/dev/null)${__belay_none[__belay_prompted=1]-}'${PS1-}
    builtin shopt -s promptvars
  elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    [[ ${PROMPT_COMMAND[*]} == *__belay_prompt* ]] || PROMPT_COMMAND[99]=$__belay_hook
  elif [[ ${PROMPT_COMMAND-} != *__belay_prompt* ]]; then
    PROMPT_COMMAND=${PROMPT_COMMAND-}$'\n'$__belay_hook
  fi
  builtin export -n PROMPT_COMMAND
  builtin shopt -s expand_aliases
  builtin alias __belay="$__belay_run" __belay_typed="$__belay_run_typed"
  # Hardened systems make these read-only, and a plain assignment would then end the function.
  builtin unset TMOUT 2>/dev/null
  builtin printf -v HISTFILE /dev/null 2>/dev/null || :
}

# The redirections change nothing, but bash undoes them afterwards, and with them any `exec >file`.
__belay_source='builtin . "$__belay_script" 0<&2 1>&2 2>&1'
# `&& :` keeps a failed script from firing the ERR trap twice. It is used only where it leaves `set -e` working inside.
(
  set -e
  builtin eval 'false; exit 0' && :
)
[[ $? == 0 ]] || __belay_source+=' && { :; } 2>/dev/null'
# Before version 4, Ctrl-C drops the rest of a script only inside a loop.
((BASH_VERSINFO[0] > 3)) || __belay_source="for __belay_once in 1; do $__belay_source; done"
__belay_run="__belay_start && :; $__belay_source; { __belay_end; } 2>/dev/null && :"
# For a script that could not be written to a file, and was typed into a variable.
__belay_run_typed=${__belay_run/. \"\$__belay_script/eval \"\$__belay_text}

# Called after the rc files, with the directory to start in.
__belay_finish() {
  builtin set +euxv
  __belay_release_shell
  __belay_wrap_vim
  if [[ $__belay_handover ]]; then PS1=; else __belay_note_rc_settings; fi
  builtin cd -- "$1" 2>/dev/null
  HISTIGNORE="${HISTIGNORE:+$HISTIGNORE:}*__belay*:*$__belay_nonce*"
  [[ ${GPG_TTY-} ]] && GPG_TTY=$(command tty)
  builtin trap '{ __belay_abort; } 2>/dev/null' URG
  builtin trap '{ builtin set +eu; __belay_save; __belay_mark X; } 2>/dev/null' EXIT
  __belay_arm
}
