# shellcheck shell=bash
# Completes from what the program says of itself, so that it also knows the user's passes and targets.
_graphmedic() {
  local program=$1 current=$2 previous=$3 words=
  if [ "$COMP_CWORD" -eq 1 ]; then
    words=$("$program" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  elif [ "$previous" = --target ]; then
    words=$("$program" targets | cut -d' ' -f1)
  elif [ "$previous" = --pass ] || [ "$previous" = passes ]; then
    words=$("$program" passes 2>/dev/null | cut -d' ' -f1)
  elif [ "$previous" = --format ]; then
    words="pb pbtxt meta saved-model ir"
  elif [[ $current == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -o -- '--[a-z-]\+')
  fi
  # compgen would expand what a user's file name holds.
  mapfile -t COMPREPLY < <(compgen -W "$(tr -cd '[:alnum:]._ \n-' <<<"$words")" -- "$current")
}
complete -o default -F _graphmedic graphmedic
