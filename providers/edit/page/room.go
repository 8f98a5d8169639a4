package page

import (
	"fmt"

	"simmer/internal/memcap"
)

// CheckRoom refuses a text that the process has too little memory to edit.
func CheckRoom(text string, cost memcap.Cost) error {
	if err := cost.Check(text); err != nil {
		return fmt.Errorf("%w; manage the whole file", err)
	}
	return nil
}
