#compdef qedmesh
# zsh completion for qedmesh. The program does the work: see `qedmesh completion --help`.
_qedmesh() {
	local -a offers
	local offer about
	qedmesh completion offer -- "${(@Q)words[2,CURRENT]}" 2>/dev/null | while IFS=$'\t' read -r offer about; do
		offers+=("${offer//:/\\:}:$about")
	done
	if (($#offers)); then
		_describe qedmesh offers
	else
		_files
	fi
}
if [[ $funcstack[1] == _qedmesh ]]; then
	_qedmesh
else
	compdef _qedmesh qedmesh
fi
