package webrtc

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// MintToken returns a join token that a listener with the same TokenSecret
// accepts, any number of times, until it expires. It is a JWT signed with HS256.
func MintToken(secret []byte, subject string, expires time.Time) (string, error) {
	switch {
	case len(secret) == 0:
		return "", errors.New("the token secret is empty")
	case expires.IsZero():
		return "", errors.New("a token needs an expiry time")
	}
	claims := jwt.RegisteredClaims{Subject: subject, ExpiresAt: jwt.NewNumericDate(expires)}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(secret)
}

// checkToken returns an error that is fit to show to the player.
func checkToken(secret []byte, token string) error {
	if token == "" {
		return errors.New("this relay needs a join token")
	}
	_, err := jwt.Parse(token, func(*jwt.Token) (any, error) { return secret, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired())
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return errors.New("the join token has expired")
	case err != nil:
		return errors.New("the join token is not valid")
	}
	return nil
}
