package nearest

import "testing"

func TestName(t *testing.T) {
	for _, tc := range []struct {
		want  string
		have  []string
		found string
	}{
		{"DATABASE_URL", []string{"log_level", "database_url"}, "database_url"},
		{"SECRET_KEY_BASE", []string{"PORT", "RAILS_SECRET_KEY_BASE"}, "RAILS_SECRET_KEY_BASE"},
		{"API_TOKEN", []string{"APITOKEN", "API_TOKENS"}, "APITOKEN"},
		{"rdeis", []string{"redis", "web"}, "redis"},
		{"api", []string{"api-5d9f-x2k8q", "web-0"}, "api-5d9f-x2k8q"},
		{"db", []string{"mq", "web"}, ""},
		{"password", []string{"username"}, ""},
		{"same", []string{"same"}, ""},
	} {
		if got, _ := Name(tc.want, tc.have); got != tc.found {
			t.Errorf("Name(%q, %q) = %q, want %q", tc.want, tc.have, got, tc.found)
		}
	}
}
