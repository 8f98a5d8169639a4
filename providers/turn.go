package providers

// A Turn is one action of one resource, as its provider sees it.
type Turn struct{}
