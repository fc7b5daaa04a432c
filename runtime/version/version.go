// Package version names this build.
package version

// Release is the product's version.
const Release = "0.1.0"

// Slurm is the release of Slurm whose behaviour the commands follow, and that they report as theirs.
const Slurm = "24.11.5"
