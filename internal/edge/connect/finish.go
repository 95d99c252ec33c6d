package connect

import (
	"time"

	"snaprelay/conf"
)

// lastDatagrams is how long a game's last datagrams get to be read from the local port.
const lastDatagrams = 250 * time.Millisecond

// Finish is Close for when the game has exited. The relay gets what the game sent last,
// and its goodbye if it said one, and nothing waits for the game to answer.
func (c *Client) Finish() error {
	time.Sleep(lastDatagrams)
	err := c.options.Listener.Close()
	impatience := time.AfterFunc(conf.DefaultLimits().CloseTimeout, c.stop)
	defer impatience.Stop()
	c.running.Wait()
	c.stop()
	return err
}
