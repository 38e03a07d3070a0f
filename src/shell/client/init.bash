# Belay's side of an interactive bash, 3.2 or later. The guardian types `__belay` to run the script in BELAY_SCRIPT,
# and follows the shell by invisible marks: S (started), J (left a job), E (ended), R (E repeated), P (at the prompt)
# and X (exiting).
__belay_nonce=$BELAY_NONCE __belay_script=$BELAY_SCRIPT __belay_exports=$BELAY_EXPORTS __belay_state= __belay_int=
# The last exit code, which the next script finds in $?.
__belay_code=0
unset BELAY_NONCE BELAY_SCRIPT BELAY_EXPORTS

__belay_mark() {
  builtin printf '\033]7770;%s;%s;%s;%s;%s\007' "$__belay_nonce" "$1" "$2" "${PWD-}" "$__belay_nonce" >/dev/tty
}

__belay_start() {
  builtin set +eu
  __belay_state=running __belay_job=$!
  # A directory that was deleted and made again is another one by the same name.
  [[ . -ef $PWD ]] || builtin cd -- "$PWD" 2>/dev/null
  # After Ctrl-C the end must come before other hooks print. Only for now, since some hooks insist on being first.
  __belay_hooks=$PROMPT_COMMAND
  PROMPT_COMMAND='{ __belay_end; } 2>/dev/null && :'${PROMPT_COMMAND:+$'\n'}$PROMPT_COMMAND
  __belay_lent=$PROMPT_COMMAND
  __belay_mark S "$!"
  return "$__belay_code"
}

# Called after the script, and again before the prompt, since Ctrl-C skips the rest of the typed line.
__belay_end() {
  local __belay_status=$? __belay_last=${PIPESTATUS-} __belay_line=
  [[ $__belay_state ]] || return "$__belay_status"
  # Bash 3 forgets that it was Ctrl-C.
  [[ $__belay_status/$__belay_last/$BASH_VERSINFO == 1/130/3 ]] && __belay_status=130
  builtin set +euxv +o pipefail
  [[ $__belay_state == running && $! != "$__belay_job" ]] && builtin kill -0 "$!" && __belay_mark J
  [[ $__belay_state == running ]] && __belay_state=draining __belay_code=$__belay_status && __belay_mark E "$__belay_status"
  # The guardian answers with the nonce. Input before that was left unread, and must not reach the prompt.
  # Ctrl-C and Ctrl-Z flush the terminal, and can take the mark with them, so it is repeated.
  while [[ -t 0 && $__belay_line != *"$__belay_nonce"* ]]; do
    builtin read -r -t 1 __belay_line || __belay_mark R "$__belay_code"
  done
  __belay_state=
  [[ $__belay_int ]] && builtin eval "$__belay_int"
  __belay_int=
  [[ $PROMPT_COMMAND == "$__belay_lent" ]] && PROMPT_COMMAND=$__belay_hooks
  __belay_arm
  return "$__belay_status"
}

# Writes in place, up to a NUL: truncating a file is slow on some file systems.
__belay_save() {
  [[ $__belay_exports ]] || return 0
  { builtin export -p && builtin printf '\0'; } 2>/dev/null 1<>"$__belay_exports"
}

__belay_prompt() {
  __belay_end
  __belay_arm
  __belay_save
  __belay_mark P
}

# `kill` must drop the rest of a script even if that traps SIGINT.
__belay_abort() {
  [[ $__belay_state == running ]] || return 0
  # Bash 3 would die of the signal below. Its scripts run in a loop.
  ((BASH_VERSINFO[0] > 3)) || builtin break 9999
  [[ $__belay_int ]] || __belay_int=$(builtin trap -p INT)
  builtin trap - INT
  builtin kill -INT "$$"
}

# Scripts, rc files and themes replace hooks and aliases, so these are put back after every command.
__belay_arm() {
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    [[ ${PROMPT_COMMAND[*]} == *__belay_prompt* ]] || PROMPT_COMMAND[99]='{ __belay_prompt; } 2>/dev/null'
  elif [[ ${PROMPT_COMMAND-} != *__belay_prompt* ]]; then
    PROMPT_COMMAND=${PROMPT_COMMAND-}$'\n{ __belay_prompt; } 2>/dev/null'
  fi
  builtin export -n PROMPT_COMMAND
  builtin shopt -s expand_aliases
  builtin alias __belay="__belay_start && :; $__belay_source; { __belay_end; } 2>/dev/null && :"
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

__belay_finish() {
  builtin set +euxv
  builtin cd -- "$1" 2>/dev/null
  HISTIGNORE="${HISTIGNORE:+$HISTIGNORE:}*__belay*:*$__belay_nonce*"
  [[ ${GPG_TTY-} ]] && GPG_TTY=$(command tty)
  builtin trap '{ __belay_abort; } 2>/dev/null' URG
  builtin trap '{ builtin set +eu; __belay_save; __belay_mark X; } 2>/dev/null' EXIT
  __belay_arm
}
