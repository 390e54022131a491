# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for upmu. Commands, options and events come from the tool itself.

# Prints "OPTION VALUE-NAME" for each option in the help on standard input.
_upmu_options() {
	awk '/^ +-/ {
		sub(/^ +/, "")
		sub(/(  |\t).*/, "")
		count = split($0, word, /[ ,=]+/)
		for (last = 1; word[last + 1] ~ /^-/; last++)
			;
		value = word[last + 1] ~ /^[a-z]+$/ ? "" : word[last + 1]
		for (i = 1; i <= last; i++)
			print word[i], value
	}'
}

# _upmu_offer WORD [PREFIX]: offers the lines of standard input that start with WORD.
_upmu_offer() {
	local line

	while IFS= read -r line; do
		[[ $line != "$1"* ]] || COMPREPLY+=("${2-}$line")
	done
}

# _upmu_events TOOL LIST: completes the last event of a list.
_upmu_events() {
	local last=${2##*,}

	compopt +o default 2>/dev/null
	_upmu_offer "$last" "${2%"$last"}" < <("$1" list --json 2>/dev/null |
		sed -n 's/^ *"name": "\([^":]*\)",\{0,1\}$/\1/p')
}

# _upmu_choices COMMAND OPTION: prints the words that the option takes, if they are few.
_upmu_choices() {
	case $1/$2 in
	asm/--syntax) printf '%s\n' intel att ;;
	report/-s | report/--sort) printf '%s\n' self total calls min max avg name ;;
	report/-u | report/--unit) printf '%s\n' ns us ms s ;;
	run/--user) compgen -u ;;
	esac
}

_upmu() {
	local tool=${1/#\~\//$HOME/} word=$2 previous=$3 options value i

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		compopt +o default 2>/dev/null
		_upmu_offer "$word" < <("$tool" --help 2>/dev/null |
			awk '/^  [a-z]/ { print $1 } END { print "--help"; print "--version" }')
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if [[ ${COMP_WORDS[1]} != run && ${COMP_WORDS[1]} != profile ]]; then
			return
		elif declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		elif ((i + 1 == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$word")
		fi
		return
	done

	# Bash makes a word of the equals sign in --events=LIST.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	options=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null | _upmu_options)
	value=$(awk -v option="$previous" '$1 == option { print $2 }' <<<"$options")
	if [[ $value && ($previous == -e || $previous == --events) ]]; then
		_upmu_events "$tool" "$word"
	elif [[ $value ]]; then
		_upmu_offer "$word" < <(_upmu_choices "${COMP_WORDS[1]}" "$previous")
	elif [[ $word == -* ]]; then
		_upmu_offer "$word" < <(printf '%s\n' "$options" --help | cut -d' ' -f1 | sort -u)
	elif [[ ${COMP_WORDS[1]} == list ]]; then
		_upmu_events "$tool" "$word"
	fi
}

complete -o default -F _upmu upmu
