package etcd

import (
	"context"
	"errors"
	"time"
)

// Grant makes a lease that lapses ttl after its last beat. It rounds ttl up to whole
// seconds, and etcd may raise it to a little more than its election timeout.
func (c *Client) Grant(ctx context.Context, ttl time.Duration) (lease int64, err error) {
	seconds := int64((ttl + time.Second - 1) / time.Second)
	err = c.ask(ctx, "Lease/LeaseGrant", message{}.int(grantTTL, seconds), func(reply field) { lease = reply.get(grantReplyID).n })
	return lease, err
}

// KeepAlive gives a lease one beat. It returns ErrNoLease if that comes too late.
func (c *Client) KeepAlive(ctx context.Context, lease int64) error {
	var ttl int64
	err := c.ask(ctx, "Lease/LeaseKeepAlive", message{}.int(leaseID, lease), func(reply field) { ttl = reply.get(keepAliveReplyTTL).n })
	if err == nil && ttl <= 0 {
		return ErrNoLease
	}
	return err
}

// Revoke ends a lease and deletes its keys. One that has lapsed already is no error.
func (c *Client) Revoke(ctx context.Context, lease int64) error {
	if err := c.ask(ctx, "Lease/LeaseRevoke", message{}.int(leaseID, lease), nil); !errors.Is(err, ErrNoLease) {
		return err
	}
	return nil
}
