# shellcheck shell=bash
# Completion for rpcsim. It reads the program's own help.
_rpcsim() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} help words='' match
    local first_words='s/^  \([a-z]\+\) .*/\1/p'
    COMPREPLY=()
    # What follows -- is another program's.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || return 0
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -n "$first_words")"
    elif ! help=$("$program" "$command" --help 2>/dev/null); then
        return 0
    elif [[ $word == -* ]]; then
        words="--help $(sed '/^Example: /,$d' <<<"$help" | grep -oE -- '--[a-z][a-z-]+' | sort -u)"
    elif [[ $previous == -* && $help == *" $previous "[A-Za-z]* ]]; then
        # An option's value: one of a|b, or else a file.
        words=$(sed -n "s/^  $previous \([a-z]\+|[a-z|]\+\) .*/\1/p" <<<"$help" | tr '|' ' ')
    elif [[ ${help%%$'\n'*} == *SCENARIO* ]]; then
        words=$("$program" scenarios 2>/dev/null | sed 'p;s|.*/||')
        while IFS= read -r match; do
            COMPREPLY+=("$match")
        done < <(compgen -f -- "$word")
    else
        words=$(sed -n "$first_words" <<<"$help")
    fi
    while IFS= read -r match; do
        COMPREPLY+=("$match")
    done < <(compgen -W "$words" -- "$word")
}
complete -o default -o filenames -F _rpcsim rpcsim
