//go:build system

package safety

const sampleDivisor = 1
