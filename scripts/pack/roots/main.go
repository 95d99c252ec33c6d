// Roots prints the certificate authorities that Mozilla trusts, in PEM, for the image.
// They come from a module, so that go.sum fixes them and the building machine's own stay out.
package main

import (
	"encoding/pem"
	"log"
	"os"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const notice = `# From Mozilla's NSS, under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/
# The source is the Go module golang.org/x/crypto/x509roots/fallback.
`

func main() {
	text := []byte(notice)
	for root := range bundle.Roots() {
		if root.Constraint == nil { // PEM cannot say that an authority is only partly trusted
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	if _, err := os.Stdout.Write(text); err != nil {
		log.Fatal(err)
	}
}
