package mail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/smtp"
	"net/textproto"
	"os"
	"strings"
	"time"
)

// An envelope is a message and its route.
type envelope struct {
	host    string // ours
	from    string
	to      []string
	content []byte
}

func (n *notice) sendBySMTP(ctx context.Context, recipients []string) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	from, err := mail.ParseAddress(cmp.Or(n.settings.MailFrom, "slurm@"+cmp.Or(n.settings.MailDomain, host)))
	if err != nil {
		return fmt.Errorf("set MailFrom to the sender's address: %w", err)
	}
	for i, address := range recipients {
		if !strings.Contains(address, "@") {
			recipients[i] += "@" + host // as this host's own mail system would
		}
	}
	refused, err := deliver(ctx, n.settings.MailServer, envelope{host, from.Address, recipients, n.message(from, recipients, host)})
	if reply, replied := errors.AsType[*textproto.Error](err); err != nil && (!replied || reply.Code < 500) {
		return temporary{fmt.Errorf("send through %s: %w", n.settings.MailServer, err)}
	} else if err = cmp.Or(err, refused); err != nil {
		return fmt.Errorf("send through %s: %w", n.settings.MailServer, err)
	}
	return nil
}

// deliver hands a message to server. refused names the recipients that it will never take; the others get the mail.
func deliver(ctx context.Context, server string, e envelope) (refused, err error) {
	connection, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", server)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { connection.Close() })()
	client, err := greet(connection, server, e.host)
	if err != nil {
		return nil, err
	}
	if err := client.Mail(e.from); err != nil {
		return nil, err
	}
	accepted := 0
	for _, address := range e.to {
		err := client.Rcpt(address)
		if reply, replied := errors.AsType[*textproto.Error](err); replied && reply.Code >= 500 {
			refused = errors.Join(refused, fmt.Errorf("%s: %w", address, err))
		} else if err != nil {
			return nil, err
		} else {
			accepted++
		}
	}
	if accepted == 0 {
		return refused, nil
	}
	return refused, transmit(client, e.content)
}

// greet opens the session, encrypted if the server offers that. As between mail servers (RFC 7435) the
// certificate is not checked: no secret is sent, and a server without STARTTLS is accepted too.
func greet(connection net.Conn, server, ourName string) (*smtp.Client, error) {
	serverName, _, _ := net.SplitHostPort(server)
	client, err := smtp.NewClient(connection, serverName)
	if err != nil {
		return nil, err
	}
	if err := client.Hello(ourName); err != nil {
		return nil, err
	}
	if offered, _ := client.Extension("STARTTLS"); offered {
		err = client.StartTLS(&tls.Config{ServerName: serverName, InsecureSkipVerify: true})
	}
	return client, err
}

func transmit(client *smtp.Client, content []byte) error {
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := data.Write(content); err != nil {
		return err
	}
	if err := data.Close(); err != nil {
		return err
	}
	_ = client.Quit() // the server has taken the message
	return nil
}

func (n *notice) message(from *mail.Address, to []string, host string) []byte {
	var message bytes.Buffer
	for _, header := range [][2]string{
		{"From", from.String()},
		{"To", strings.Join(to, ",\r\n ")},
		{"Subject", strings.ReplaceAll(mime.QEncoding.Encode("utf-8", n.subject()), "?= =?", "?=\r\n =?")},
		{"Date", n.at.Format(time.RFC1123Z)},
		{"Message-ID", "<" + rand.Text() + "@" + host + ">"},
		{"Auto-Submitted", "auto-generated"},
		{"MIME-Version", "1.0"},
		{"Content-Type", "text/plain; charset=utf-8"},
		{"Content-Transfer-Encoding", "quoted-printable"},
	} {
		message.WriteString(header[0] + ": " + header[1] + "\r\n")
	}
	message.WriteString("\r\n")
	body := quotedprintable.NewWriter(&message)
	for _, field := range [][2]string{
		{"Cluster", n.settings.ClusterName}, {"Partition", n.job.Partition}, {"Nodes", n.job.NodeList},
		{"Folder", n.job.Spec.WorkDir}, {"Could not start", n.job.Failure},
	} {
		if field[1] != "" {
			fmt.Fprintf(body, "%s: %s\n", field[0], field[1])
		}
	}
	body.Close()
	return message.Bytes()
}
