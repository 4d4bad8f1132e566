# fish completion for qedmesh. The program does the work: see `qedmesh completion --help`.
function __qedmesh_offers
    set -l word (commandline -ct)
    qedmesh completion offer -- (commandline -opc)[2..] "$word" 2>/dev/null | string match -e ''
    or __fish_complete_path "$word"
end
complete -c qedmesh -f -a '(__qedmesh_offers)'
