//go:build !system

package safety

// sampleDivisor keeps a plain "go test" quick.
const sampleDivisor = 4
