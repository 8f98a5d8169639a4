package facts

import (
	"slices"

	"simmer/internal/value"
)

// instanceData returns what cloud-init has saved for all users to read, or null.
func (m *machine) instanceData() value.Value {
	const file = "run/cloud-init/instance-data.json"
	data, _ := value.ParseJSON(file, []byte(m.read(file))) // a machine without it is in no cloud that we know of
	return data
}

func (m *machine) cloud() value.Value {
	v1 := m.instanceData().Map().Get("v1").Map()
	provider := v1.Get("cloud_name").Str()
	if slices.Contains([]string{"", "unknown", "none", "nocloud"}, provider) {
		return value.Value{}
	}
	f := fields{"provider": value.String(provider)}
	for _, name := range []string{"instance_id", "region", "availability_zone"} {
		f[name] = v1.Get(name)
	}
	return f.value()
}

func (m *machine) ec2Metadata() value.Value {
	data := m.instanceData()
	provider, _ := data.Dig("v1", "cloud_name")
	if provider.Str() != "aws" {
		return value.Value{}
	}
	metadata, found := data.Dig("ds", "meta-data")
	if !found {
		metadata, _ = data.Dig("ds", "meta_data")
	}
	return Without(metadata, nil, func(path []string) bool {
		return slices.Contains([]string{"security-credentials", "identity-credentials"}, path[len(path)-1])
	})
}
