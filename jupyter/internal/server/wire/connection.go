package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
)

// A Connection is the content of a connection file: where to listen, and how to sign.
type Connection struct {
	Transport string `json:"transport"`
	IP        string `json:"ip"`
	Key       string `json:"key"`
	Scheme    string `json:"signature_scheme"`

	Shell     int `json:"shell_port"`
	Control   int `json:"control_port"`
	Stdin     int `json:"stdin_port"`
	IOPub     int `json:"iopub_port"`
	Heartbeat int `json:"hb_port"`
}

// ReadConnection reads and checks a connection file.
func ReadConnection(path string) (Connection, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, err
	}
	c, err := parseConnection(data)
	if err != nil {
		return Connection{}, fmt.Errorf("connection file %s: %w", path, err)
	}
	return c, nil
}

func parseConnection(data []byte) (Connection, error) {
	file := struct {
		Connection
		Key         *string `json:"key"`
		CurvePublic string  `json:"curve_publickey"`
		CurveSecret string  `json:"curve_secretkey"`
	}{Connection: Connection{Transport: "tcp", IP: "127.0.0.1", Scheme: "hmac-sha256"}}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file); err != nil {
		return Connection{}, err
	}
	c := file.Connection
	if file.Key == nil {
		// Signing is turned off by an empty key, never by an oversight.
		return c, fmt.Errorf("no %q", "key")
	}
	c.Key = *file.Key
	if file.CurvePublic != "" || file.CurveSecret != "" {
		return c, errors.New("it has Curve keys, but lanebook cannot encrypt and will not serve in plain text instead: turn off the client's transport_encryption")
	}
	if c.Transport != "tcp" && c.Transport != "ipc" {
		return c, fmt.Errorf("transport %q is neither tcp nor ipc", c.Transport)
	}
	if c.IP == "" {
		return c, fmt.Errorf("%q is empty", "ip")
	}
	if _, err := hashFor(c.Scheme); err != nil {
		return c, err
	}
	names := []string{"shell", "control", "stdin", "iopub", "hb"}
	for i, port := range c.Ports() {
		if port < 1 || port > 65535 {
			return c, fmt.Errorf("%s_port is missing, or not between 1 and 65535", names[i])
		}
	}
	return c, nil
}

// Ports returns the ports of shell, control, stdin, IOPub and the heartbeat.
func (c Connection) Ports() [5]int {
	return [...]int{c.Shell, c.Control, c.Stdin, c.IOPub, c.Heartbeat}
}

// Address returns the place of a port, as package net names it.
func (c Connection) Address(port int) (network, address string) {
	if c.Transport == "ipc" {
		return "unix", fmt.Sprintf("%s-%d", c.IP, port)
	}
	host := c.IP
	if host == "*" {
		host = ""
	}
	return "tcp", net.JoinHostPort(host, strconv.Itoa(port))
}
