package node

// ToolchainChosen names the Lean that the node checks with from now on, when
// that is upstream's and not the working tree's.
type ToolchainChosen struct{ Version string }

func (e ToolchainChosen) apply(n *Node) { n.config.Toolchain = e.Version }
