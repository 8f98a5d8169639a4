package host

// Reboot asks for the machine to restart after the run, or withdraws that request.
// The runner keeps it until then, and never hands it to a Machine.
type Reboot struct {
	Reason       string
	DelayMinutes int
	Now          bool // end the main order here
	Cancel       bool
}

// Touches implements Op. Nothing changes while the run lasts.
func (Reboot) Touches() ([]string, bool) { return nil, false }
