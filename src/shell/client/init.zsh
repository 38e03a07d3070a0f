# Belay's side of an interactive zsh. `init.bash` explains the marks and the reasons that the two share.
__belay_nonce=$BELAY_NONCE __belay_script=$BELAY_SCRIPT __belay_exports=$BELAY_EXPORTS __belay_state= __belay_code=0
unset BELAY_NONCE BELAY_SCRIPT BELAY_EXPORTS
if [[ -n $BELAY_ZDOTDIR ]]; then ZDOTDIR=$BELAY_ZDOTDIR; else unset ZDOTDIR; fi
unset BELAY_ZDOTDIR
# Each of these would stop at a question, or write over the terminal, while the shell starts.
DISABLE_AUTO_UPDATE=true POWERLEVEL9K_DISABLE_CONFIGURATION_WIZARD=true POWERLEVEL9K_DISABLE_INSTANT_PROMPT=true
zmodload zsh/parameter

__belay_mark() {
  builtin printf '\033]7770;%s;%s;%s;%s;%s\007' "$__belay_nonce" "$1" "${2-}" "${PWD-}" "$__belay_nonce" >/dev/tty
}

__belay_start() {
  __belay_state=running __belay_job=$!
  [[ . -ef $PWD ]] || builtin cd -q -- "$PWD" 2>/dev/null
  __belay_mark S "${!:-0}"
  return "$__belay_code"
}

__belay_end() {
  local __belay_status=$? __belay_line=
  [[ -n $__belay_state ]] || return 0
  builtin unsetopt local_options err_exit err_return verbose pipe_fail
  builtin setopt unset
  [[ $__belay_state == running && $! != $__belay_job ]] && builtin kill -0 "$!" && __belay_mark J
  [[ $__belay_state == running ]] && __belay_state=draining __belay_code=$__belay_status && __belay_mark E "$__belay_status"
  while [[ -t 0 && $__belay_line != *"$__belay_nonce"* ]]; do
    builtin read -r -t 1 __belay_line || __belay_mark R "$__belay_code"
  done
  __belay_state=
  __belay_arm
}

__belay_save() {
  builtin emulate -L zsh
  [[ -n $__belay_exports ]] || return 0
  local __belay_name __belay_text=
  for __belay_name in ${(k)parameters[(R)*-export*]}; do
    __belay_text+="export $__belay_name=${(qqqq)${(P)__belay_name}}"$'\n'
  done
  builtin print -rN -- $__belay_text 2>/dev/null 1<>$__belay_exports
}

__belay_prompt() {
  __belay_end
  __belay_arm
  __belay_save
  __belay_mark P
}

__belay_exit() {
  ((ZSH_SUBSHELL)) && return 0
  { __belay_save; __belay_mark X } 2>/dev/null
}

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
  [[ ${(t)TMOUT-} == *readonly* ]] || builtin unset TMOUT
  [[ ${(t)HISTFILE-} == *readonly* ]] || builtin unset HISTFILE
}

__belay_finish() {
  builtin unsetopt local_options err_exit err_return xtrace verbose
  builtin setopt unset
  builtin cd -- "$1" 2>/dev/null
  [[ -n ${GPG_TTY-} ]] && GPG_TTY=$TTY
  __belay_arm
}
