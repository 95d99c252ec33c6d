package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"snaprelay/conf"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard keeps out whoever lacks the token, and the pages of other sites in the operator's own browser.
type guard struct {
	hasToken bool
	token    [sha256.Size]byte // hashed, so that a comparison does not reveal even its length
	origins  *http.CrossOriginProtection
}

func newGuard(token string) guard {
	return guard{hasToken: token != "", token: sha256.Sum256([]byte(token)), origins: http.NewCrossOriginProtection()}
}

// rightHost defeats DNS rebinding, by which a page points its own name at loopback. With a token such a page gains nothing.
func (g guard) rightHost(next http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !g.hasToken && !conf.IsLoopback(r.Host) {
			return refusal(http.StatusForbidden, "without admin.token, the Host header must be localhost or a loopback address")
		}
		next.ServeHTTP(w, r)
		return nil
	}
}

func (g guard) private(next http.Handler) handler {
	return g.rightHost(handler(func(w http.ResponseWriter, r *http.Request) error {
		// net/http lets every GET pass as harmless, but here one can start a profile.
		asWrite := *r
		asWrite.Method = http.MethodPost
		if g.origins.Check(&asWrite) != nil {
			return refusal(http.StatusForbidden, "a request from another site's page is refused")
		}
		if err := g.authorize(r); err != nil {
			w.Header().Set("WWW-Authenticate", `Bearer realm="snaprelay"`)
			return err
		}
		next.ServeHTTP(w, r)
		return nil
	}))
}

func (g guard) authorize(r *http.Request) error {
	if !g.hasToken {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return refusal(http.StatusUnauthorized, "send the admin token in the header Authorization: Bearer TOKEN")
	}
	if given := sha256.Sum256([]byte(strings.TrimSpace(token))); subtle.ConstantTimeCompare(given[:], g.token[:]) != 1 {
		return refusal(http.StatusUnauthorized, "the token is wrong")
	}
	return nil
}

func withHeaders(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	}
}
