// Sends prepared status updates to an API server, as many at once as the controller does, and nothing else.
//
// Usage: statuses URL CA CERTIFICATE KEY UPDATES, where each line of UPDATES is a path, a space and a body.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

const atOnce = 32

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(os.Args[2])))
	config := &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(os.Args[3], os.Args[4]))}}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: config, MaxIdleConnsPerHost: atOnce}}
	updates := make(chan string)
	for range atOnce {
		go func() {
			for update := range updates {
				path, body, _ := strings.Cut(update, " ")
				response := must(client.Do(must(http.NewRequest("PUT", os.Args[1]+path, strings.NewReader(body)))))
				if answer := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
					log.Fatal(string(answer))
				}
			}
		}()
	}
	for update := range strings.Lines(string(must(os.ReadFile(os.Args[5])))) {
		updates <- update
	}
	// Like a controller, it runs until it is stopped.
	time.Sleep(time.Hour)
}
