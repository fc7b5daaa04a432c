package auth

import (
	"bytes"
	"crypto/ed25519"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCertificateNamesHostAndRoles(t *testing.T) {
	now := time.Now()
	authority, request := must(NewAuthority("lab", now)), must(NewRequest(must(NewKey())))
	certificate := must(authority.Sign(request, "Node_01", Login|Compute, now))

	identity, err := authority.IdentifyPEM(certificate, request, now.Add(-24*time.Hour))
	if err != nil || identity.Host != "Node_01" || identity.Roles != Login|Compute || !identity.Issued.Equal(now) {
		t.Errorf("got %+v, %v", identity, err)
	}
	if _, err := authority.IdentifyPEM(certificate, request, now.Add(hostLifetime+time.Hour)); err == nil {
		t.Error("accepted an expired certificate")
	}
	if _, err := authority.IdentifyPEM(certificate, must(NewRequest(must(NewKey()))), now); err == nil {
		t.Error("accepted the certificate of another key")
	}
	other := must(NewAuthority("lab", now))
	if _, err := other.IdentifyPEM(certificate, request, now); err == nil {
		t.Error("accepted the certificate of another cluster with the same name")
	}
	if _, err := ParseAuthority(authority.CertificatePEM(), other.KeyPEM()); err == nil {
		t.Error("paired a certificate with another authority's key")
	}
}

func TestGrant(t *testing.T) {
	authority := must(NewAuthority("lab", time.Now()))
	step := &model.Step{Attempt: model.Attempt{Job: 7}, ID: 2, Tasks: 3}
	grant := must(authority.Grant(step))
	if got, err := authority.VerifyGrant(grant); err != nil || !reflect.DeepEqual(got, step) {
		t.Errorf("got %+v, %v", got, err)
	}
	for name, forged := range map[string]*wire.Grant{
		"missing":         nil,
		"altered":         {Step: must((&model.Step{Tasks: 4}).MarshalMsg(nil)), Signature: grant.Signature},
		"other authority": must(must(NewAuthority("lab", time.Now())).Grant(step)),
		"other purpose":   {Step: grant.Step, Signature: ed25519.Sign(authority.key, grant.Step)},
	} {
		if _, err := authority.VerifyGrant(forged); model.CodeOf(err) != model.CodeAccessDenied {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEachAccountReadsOnlyWhatItNeeds(t *testing.T) {
	readable := func(roles Roles, account Account) (secrets []string) {
		for _, file := range Files(paths.Installed, roles) {
			secret := file.Content == CAKey || file.Content == HostKey || file.Content == SharedKey
			if secret && (file.Owner == account || file.Group == account && file.Mode&0o040 != 0 || file.Mode&0o004 != 0) {
				secrets = append(secrets, file.Path)
			}
		}
		return secrets
	}
	for _, c := range []struct {
		roles   Roles
		account Account
		want    string
	}{
		{Controller, SlurmAccount, "/etc/slurm/host.key /etc/slurm/munge.key /etc/slurm/ca/ca.key"},
		{Controller, MungeAccount, "/etc/munge/munge.key /etc/slurm/host.key"},
		{Controller, "alice", ""},
		{Dbd, SlurmAccount, "/etc/slurm/host.key /etc/slurm/munge.key"},
		{Login | Compute, MungeAccount, "/etc/munge/munge.key /etc/slurm/host.key"},
		{Login | Compute, SlurmAccount, ""},
	} {
		if got := strings.Join(readable(c.roles, c.account), " "); got != c.want {
			t.Errorf("%s on a %s host reads %q, want %q", c.account, c.roles, got, c.want)
		}
	}
}

func TestProvisionAndLoad(t *testing.T) {
	root, secrets := paths.Root(t.TempDir()), must(NewSecrets("lab", time.Now()))
	for range 2 {
		if err := secrets.Provision(root, "head", Controller); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{root.HostKey(), root.CAKey(), root.SharedKey(), root.SharedKeyCopy()} {
		if mode := must(os.Stat(path)).Mode(); mode != 0o400 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
	if credentials := must(Load(root, SlurmAccount)); credentials.Identity.Host != "head" {
		t.Errorf("loaded %+v", credentials.Identity)
	}
	if !bytes.Equal(must(LoadAuthority(root)).KeyPEM(), secrets.Authority.KeyPEM()) {
		t.Error("loaded another authority")
	}
	if err := os.Remove(root.HostKey()); err != nil {
		t.Fatal(err)
	}
	if first := must(EnsureHostKey(root)); !bytes.Equal(first, must(EnsureHostKey(root))) {
		t.Error("the host's key was made twice")
	}
	if _, err := Load(root, MungeAccount); err == nil || !strings.Contains(err.Error(), "is not the certificate of") {
		t.Errorf("with a new key and the old certificate: %v", err)
	}
}

func TestRevocations(t *testing.T) {
	revocations, err := ParseRevocations([]byte("\ufeffversion 1\r\n\r\n n1\t2030-01-02T03:04:05.5Z # gone\r\nn1 2020-01-01T00:00:00Z\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	cutOff := time.Date(2030, 1, 2, 3, 4, 5, 5e8, time.UTC)
	for identity, want := range map[Identity]bool{
		{Host: "n1", Issued: cutOff}:        true,
		{Host: "n1", Issued: cutOff.Add(1)}: false,
		{Host: "n2", Issued: cutOff}:        false,
	} {
		if revocations.Covers(identity) != want {
			t.Errorf("Covers(%+v) is not %v", identity, want)
		}
	}
	for _, text := range []string{"", "version 2\n", "n1 2030-01-02T03:04:05Z\n", "version 1\nn1\n", "version 1\nn1 today\n"} {
		if _, err := ParseRevocations([]byte(text)); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}

func FuzzRevocations(f *testing.F) {
	f.Add([]byte("version 1\nn1 2030-01-02T03:04:05.5+01:00\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		first, err := ParseRevocations(text)
		if err != nil {
			return
		}
		for _, cutOff := range first {
			if year := cutOff.Year(); year < 0 || year > 9999 {
				t.Skip("the offset moved it out of RFC 3339's range")
			}
		}
		if second, err := ParseRevocations(first.Format()); err != nil || !maps.EqualFunc(first, second, time.Time.Equal) {
			t.Errorf("%v came back as %v, %v", first, second, err)
		}
	})
}
