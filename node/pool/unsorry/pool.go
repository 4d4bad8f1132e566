// Package unsorry owns the layout of an unsorry repository: its records, the
// order of its goals, the files that make up a proof, and its agent's settings.
package unsorry
