package conf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"snaprelay/conf/keys"
)

func TestAdminIsOffUnlessItHasAnAddress(t *testing.T) {
	expectEqual(t, mustParse(t, addresses).Admin, Admin{})
	idle := mustParse(t, addresses+"admin: {token_file: missing}")
	expectEqual(t, idle.Warnings[0].Message, "has no effect without admin.address")
	for _, address := range []string{"127.0.0.1:9090", "localhost:9090", "127.8.0.1:7778"} {
		c := mustParse(t, addresses+"admin: {address: '"+address+"'}")
		expectEqual(t, c.Admin.Address, address)
		expectPrintedSettingsReadBack(t, c)
	}
}

func TestAdminRefusalsNameTheCause(t *testing.T) {
	for keys, want := range map[string]string{
		"address: ':9090'":                                  "admin.address: 0.0.0.0:9090 is not on loopback, so it needs a token",
		"address: 'localhost.example:9090'":                 "is not on loopback",
		"address: ':9090', token: hunter2":                  "admin.token: is too short",
		"address: ':9090', token: hunter2-hünter2-hunter2":  "printable ASCII",
		"address: ':9090', token_file: missing":             "no such file",
		"address: '127.0.0.1:7778'":                         "the TCP port is already taken by listen[0]",
		"address: '9090', token: hunter2-hunter2-hunter2-x": "is not HOST:PORT",
	} {
		_, err := Parse("relay.yaml", []byte(withListener("transport: webrtc")+"admin: {"+keys+"}"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want only %q", keys, err, want)
		}
	}
}

func TestAdminTokenComesFromAFileOrAVariable(t *testing.T) {
	config := addresses + "admin: {address: ':9090', token_file: token}"
	c, err := loadFiles(t, map[string]string{"relay.yaml": config, "token": testSecret + "\n"})
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, c.Admin.Token.Value, testSecret)

	dir := filepath.Dir(c.Admin.Token.File)
	if err := os.Remove(c.Admin.Token.File); err != nil {
		t.Fatal(err)
	}
	if c, err = Load(filepath.Join(dir, "relay.yaml"), Overrides{Admin: ":9091", AdminToken: "another " + testSecret}); err != nil {
		t.Fatal(err)
	}
	expectEqual(t, c.Admin, Admin{"0.0.0.0:9091", Secret{Value: "another " + testSecret}})
	if printed, _ := c.YAML(); strings.Contains(string(printed), testSecret) || !strings.Contains(string(printed), "token: "+keys.Hidden) {
		t.Errorf("printed:\n%s", printed)
	}
}
