// Package quietinit keeps a library's warning off standard error. As it is initialised, go.starlark.net
// reserves 4 GB of address space for small ints. Under "ulimit -v" it cannot, logs that, and works all the same.
//
// So under such a limit this package points standard error at /dev/null until End is called. It must
// import only syscall: Go then initialises it before package time, and so before os, log and Starlark.
package quietinit
