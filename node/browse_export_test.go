package node

// ForgetViews has the next Graph and Credits worked out from nothing.
func (n *Node) ForgetViews() { n.goals.groups, n.trials.credits = groupIndex{}, creditIndex{} }
