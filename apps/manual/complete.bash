# shellcheck shell=bash
# `_weir_describe TITLE` sets a command's `commands` and `options`, and the `values` that these take.
_weir() {
    local title=weir commands options wanted='' word current=${COMP_WORDS[COMP_CWORD]}
    local -A values
    _weir_describe "$title"
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == = ]]; then # bash splits --name=value into three words
            continue
        elif [[ $wanted ]]; then
            wanted=
        elif [[ $word == -* ]]; then
            wanted=${values[$word]-}
        elif [[ "$commands " == *" $word "* ]]; then
            title+=" $word"
            _weir_describe "$title"
        fi
    done
    [[ $current != = ]] || current=

    local offer=(-f)
    if [[ $wanted == DIR ]]; then
        offer=(-d)
    elif [[ $wanted == NUMBER ]]; then
        offer=(-W '')
    elif [[ $wanted ]]; then
        [[ $wanted == FILE ]] || offer=(-W "${wanted//|/ }")
    elif [[ $current == -* ]]; then
        offer=(-W "$options")
    elif [[ $commands ]]; then
        offer=(-W "$commands")
    fi
    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}
complete -F _weir weir
