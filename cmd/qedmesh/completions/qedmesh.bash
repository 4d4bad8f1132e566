# bash completion for qedmesh. The program does the work: see `qedmesh completion --help`.
_qedmesh() {
	local -a words
	local line=${COMP_LINE:0:COMP_POINT} offer
	# Bash also splits words at ':' and '=', which goal ids and flags hold, so split the line again.
	# shellcheck disable=SC2162 # read is to undo backslashes, as the shell would
	read -a words <<<"$line"
	[[ $line == *[^\\][[:space:]] ]] && words+=("")
	local word=${words[${#words[@]} - 1]}
	local kept=${word%"${word##*[:=]}"}
	[[ $COMP_WORDBREAKS == *:* ]] || kept=
	COMPREPLY=()
	while IFS=$'\t' read -r offer _; do
		printf -v offer %q "${offer#"$kept"}"
		COMPREPLY+=("$offer")
	done < <(qedmesh completion offer -- "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _qedmesh qedmesh
