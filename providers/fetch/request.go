package fetch

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"simmer/internal/value"
	"simmer/internal/web"
	"simmer/providers"
	"simmer/providers/host"
)

func request(_ context.Context, t *providers.Turn) error {
	address, err := parse(t.Props.Get("url").Str())
	if err != nil {
		return err
	}
	c, err := newClient(t)
	if err != nil {
		return err
	}
	method, message, header := strings.ToUpper(t.Action), t.Props.Get("message"), http.Header{}
	if message.Kind() == value.MapKind || message.Kind() == value.ListKind {
		header.Set("Content-Type", "application/json")
	}
	what := method + " " + web.Shown(address)
	t.Propose(providers.Change{Summary: "send " + what, Op: host.Contact{Do: func(ctx context.Context) error {
		resp, err := c.send(ctx, method, address, header, providers.Text(message))
		if err == nil {
			_ = resp.Body.Close() // it is not shown, since it may repeat the request's credentials
			err = checkStatus(resp, t.Props.Get("status"))
		}
		if err != nil {
			return fmt.Errorf("cannot %s: %w", what, err)
		}
		return nil
	}}})
	return nil
}
