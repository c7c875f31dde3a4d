// Prints seeded random chains as lines of JSON, each with whether Go's crypto/x509 trusts its leaf.
package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"math/rand"
	"os"
	"strconv"
	"time"
)

var now = time.Unix(1_800_000_000, 0)

// An entity is a name with a key. Few names and keys make for namesakes, renewals and loops.
type entity struct {
	name  string
	key   ed25519.PrivateKey
	keyID []byte
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.Intn(n) == 0 }

func (d dice) oneOf(texts []string) string { return texts[d.Intn(len(texts))] }

var (
	emailConstraints = []string{"example.com", ".example.com", "a@example.com", `"a"@EXAMPLE.com`, "a b@example.com", "a..com"}
	emails           = []string{"a@example.com", "A@example.com", `"a"@example.com`, "a@b.example.com", "a.@example.com", "a", "a@b@example.com"}
	names            = []string{"a.example.com", "A.example.com.", "*.example.com", "*.example.com.", "-a.example.com", "a!.example.com"}
	// Distribution points, policy mappings, a limit on anyPolicy and an authority's address, each whole and not.
	extensions = []pkix.Extension{
		{Id: []int{2, 5, 29, 31}, Value: []byte{0x30, 6, 0x30, 4, 0xa0, 2, 0xa0, 0}},
		{Id: []int{2, 5, 29, 31}, Value: []byte{0x30, 6, 0x30, 4, 0xa0, 2, 0xa1, 0}},
		{Id: []int{2, 5, 29, 33}, Value: []byte{0x30, 0}},
		{Id: []int{2, 5, 29, 33}, Value: []byte{0x30, 2, 0x30, 0}},
		{Id: []int{2, 5, 29, 54}, Value: []byte{2, 1, 1}},
		{Id: []int{2, 5, 29, 54}, Value: []byte{5, 0}},
		{Id: []int{1, 3, 6, 1, 5, 5, 7, 1, 1}, Value: []byte{0x30, 0}},
		{Id: []int{1, 3, 6, 1, 5, 5, 7, 1, 1}, Value: []byte{0x30, 0}, Critical: true},
	}
)

func (d dice) entity(name string) entity {
	seed := make([]byte, ed25519.SeedSize)
	d.Read(seed)
	return entity{name, ed25519.NewKeyFromSeed(seed), seed[:4]}
}

func (d dice) sound(subject entity, isCA bool) *x509.Certificate {
	return &x509.Certificate{
		SerialNumber:          big.NewInt(1 + d.Int63n(1<<40)),
		Subject:               pkix.Name{CommonName: subject.name},
		NotBefore:             now.Add(-2 * time.Hour),
		NotAfter:              now.Add(2 * time.Hour),
		BasicConstraintsValid: true,
		IsCA:                  isCA,
		MaxPathLen:            -1,
		SubjectKeyId:          subject.keyID,
	}
}

func (d dice) anyCA(subject entity) *x509.Certificate {
	ca := d.sound(subject, true)
	switch d.Intn(30) {
	case 0:
		ca.NotAfter = now.Add(-time.Hour)
	case 1:
		ca.NotBefore = now.Add(time.Hour)
	case 2:
		ca.IsCA = false
	case 3:
		ca.IsCA, ca.BasicConstraintsValid = false, false
	case 4, 5:
		ca.MaxPathLen, ca.MaxPathLenZero = d.Intn(3), true
	case 6:
		ca.KeyUsage = x509.KeyUsageDigitalSignature
	case 7, 8:
		ca.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsage(d.Intn(3))}
	case 9:
		ca.PermittedDNSDomains = []string{[]string{"example.com", "example.org"}[d.Intn(2)]}
	case 10:
		ca.ExcludedDNSDomains = []string{[]string{"example.com", "example.org"}[d.Intn(2)]}
	case 11:
		ca.DNSNames = []string{"ca.example.org"}
	case 12, 13:
		ca.PermittedEmailAddresses = []string{d.oneOf(emailConstraints)}
	case 14:
		ca.ExcludedEmailAddresses = []string{d.oneOf(emailConstraints)}
	}
	return ca
}

func (d dice) issue(template *x509.Certificate, subject, issuer entity, withKeyID bool) string {
	parent := &x509.Certificate{Subject: pkix.Name{CommonName: issuer.name}}
	if withKeyID {
		parent.SubjectKeyId = issuer.keyID
	}
	der, err := x509.CreateCertificate(d, template, parent, subject.key.Public(), issuer.key)
	if err != nil {
		panic(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// A ladder of CAs with its root, and further certificates between any two of them.
func (d dice) tangle() (cas []entity, sent, roots string) {
	for i := range 1 + d.Intn(10) {
		name := fmt.Sprint("ca-", i)
		if d.oneIn(5) {
			name = "ca-0"
		}
		cas = append(cas, d.entity(name))
	}
	pick := func() entity { return cas[d.Intn(len(cas))] }
	for i := 1; i < len(cas); i++ {
		if !d.oneIn(20) {
			sent += d.issue(d.anyCA(cas[i-1]), cas[i-1], cas[i], !d.oneIn(4))
		}
	}
	for range d.Intn(6) {
		subject := pick()
		sent += d.issue(d.anyCA(subject), subject, pick(), !d.oneIn(4))
	}
	for root := cas[len(cas)-1]; roots == "" || d.oneIn(3); root = pick() {
		roots += d.issue(d.anyCA(root), root, root, true)
	}
	return cas, sent, roots
}

// About as many roots of one name as Go will try. The last is the issuer.
func (d dice) namesakes() (issuer entity, roots string) {
	for range 98 + d.Intn(6) {
		issuer = d.entity("ca")
		roots += d.issue(d.sound(issuer, true), issuer, issuer, true)
	}
	return issuer, roots
}

func isTrusted(leaf, sent, roots, host string) bool {
	options := x509.VerifyOptions{
		DNSName:       host,
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		CurrentTime:   now,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	options.Roots.AppendCertsFromPEM([]byte(roots))
	// TLS ends the handshake if it cannot parse all that is sent.
	for block, rest := pem.Decode([]byte(sent)); block != nil; block, rest = pem.Decode(rest) {
		parsed, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return false
		}
		options.Intermediates.AddCert(parsed)
	}
	block, _ := pem.Decode([]byte(leaf))
	parsed, err := x509.ParseCertificate(block.Bytes)
	if err == nil {
		_, err = parsed.Verify(options)
	}
	return err == nil
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	for seed := range count {
		d := dice{rand.New(rand.NewSource(int64(seed)))}
		cas, sent, roots := d.tangle()
		issuer := cas[0]
		if seed%100 == 0 {
			issuer, roots = d.namesakes()
		}
		user := d.entity("user")
		template := d.sound(user, false)
		template.DNSNames = []string{"a.example.com"}
		host := "a.example.com"
		switch d.Intn(8) {
		case 0:
			template.DNSNames, host = []string{d.oneOf(names)}, d.oneOf(names)
		case 1, 2, 3:
			template.EmailAddresses = []string{d.oneOf(emails)}
		case 4:
			template.ExtraExtensions = []pkix.Extension{extensions[d.Intn(len(extensions))]}
		}
		leaf := d.issue(template, user, issuer, !d.oneIn(3))
		line := map[string]any{"chain": leaf + sent, "roots": roots, "host": host, "trusted": isTrusted(leaf, sent, roots, host)}
		json.NewEncoder(os.Stdout).Encode(line)
	}
}
