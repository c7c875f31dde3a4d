// Fails unless Go accepts a leaf and a CRL under a root: accept ROOT CHAIN CRL.
package main

import (
	"crypto/x509"
	"encoding/pem"
	"log"
	"os"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	options := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	options.Roots.AppendCertsFromPEM(must(os.ReadFile(os.Args[1])))
	leaf, rest := pem.Decode(must(os.ReadFile(os.Args[2])))
	options.Intermediates.AppendCertsFromPEM(rest)
	chain := must(must(x509.ParseCertificate(leaf.Bytes)).Verify(options))[0]
	must(0, must(x509.ParseRevocationList(must(os.ReadFile(os.Args[3])))).CheckSignatureFrom(chain[1]))
	root := chain[len(chain)-1]
	must(0, root.CheckSignatureFrom(root))
}
