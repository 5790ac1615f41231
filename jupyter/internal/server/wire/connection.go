package wire

// This file reads the connection file with which Jupyter starts a kernel.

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
	Scheme    string `json:"signature_scheme"`

	Shell     int `json:"shell_port"`
	Control   int `json:"control_port"`
	Stdin     int `json:"stdin_port"`
	IOPub     int `json:"iopub_port"`
	Heartbeat int `json:"hb_port"`

	Session *Session `json:"-"` // signs with the file's key
}

// ReadConnection reads and checks a connection file.
func ReadConnection(path string) (Connection, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, err
	}
	c, err := parseConnection(data)
	if err != nil {
		err = fmt.Errorf("connection file %s: %w", path, err)
	}
	return c, err
}

func parseConnection(data []byte) (Connection, error) {
	file := struct {
		Connection
		Key         *string `json:"key"`
		CurvePublic string  `json:"curve_publickey"`
		CurveSecret string  `json:"curve_secretkey"`
	}{Connection: Connection{Transport: "tcp", IP: "127.0.0.1", Scheme: "hmac-sha256"}}
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file)
	c := file.Connection
	switch {
	case err != nil:
		return c, err
	case file.Key == nil: // signing is turned off by an empty key, never by an oversight
		return c, errors.New(`no "key"`)
	case file.CurvePublic != "" || file.CurveSecret != "":
		return c, errors.New("it has Curve keys, but lanebook cannot encrypt and will not serve in plain text instead: " +
			"turn off the client's transport_encryption")
	case c.Transport != "tcp" && c.Transport != "ipc":
		return c, fmt.Errorf("transport %q is neither tcp nor ipc", c.Transport)
	case c.IP == "":
		return c, errors.New(`"ip" is empty`)
	}
	c.Session, err = NewSession(c.Scheme, *file.Key)
	if err != nil {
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

// The channels, as indexes of [Connection.Ports].
const (
	Shell = iota
	Control
	Stdin
	IOPub
	Heartbeat
)

// Ports returns the port of each channel.
func (c Connection) Ports() []int {
	return []int{c.Shell, c.Control, c.Stdin, c.IOPub, c.Heartbeat}
}

// Address returns the place of a port, as package net names it.
func (c Connection) Address(port int) (network, address string) {
	if c.Transport == "ipc" {
		return "unix", fmt.Sprintf("%s-%d", c.IP, port)
	}
	if c.IP == "*" {
		c.IP = ""
	}
	return "tcp", net.JoinHostPort(c.IP, strconv.Itoa(port))
}
