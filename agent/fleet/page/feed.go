package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"simmer/agent/fleet/operate"
)

// heartbeat is the longest gap between events. page.js takes three missed ones for a lost server.
const heartbeat = 5 * time.Second

// A feed hands surveys to browsers. It keeps only the latest, and nothing for each browser,
// so a slow one skips those that it had no time for and holds up nobody.
type feed struct {
	latest atomic.Pointer[view]
}

// publish makes a survey the latest, and returns the view before it, if any.
func (f *feed) publish(v *operate.Survey) *view {
	last := f.latest.Swap(newView(v))
	if last != nil {
		close(last.replaced)
	}
	return last
}

// stream sends a browser the whole fleet, and then what changes, as server-sent events.
func (f *feed) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for an nginx in front
	control := http.NewResponseController(w)
	var sent *view
	for {
		latest := f.latest.Load()
		data, err := json.Marshal(latest.since(sent))
		if err != nil || control.SetWriteDeadline(time.Now().Add(patience)) != nil {
			return
		}
		if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil || control.Flush() != nil {
			return
		}
		sent = latest
		select {
		case <-sent.replaced:
		case <-time.After(heartbeat):
		case <-r.Context().Done():
			return
		}
	}
}
