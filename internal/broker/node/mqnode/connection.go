// Package mqnode holds the nodes that get and put MQ messages.
package mqnode

import (
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/finding"
)

// connectionProperties are the Toolkit's "MQ Connection" and "Policy" tabs.
func connectionProperties() []flow.Property {
	return []flow.Property{
		{Name: "destinationQueueManagerName", Doc: "The queue manager to connect to. If set, it must be the server's own."},
		flow.Fixed("connection", "SERVER"),
		flow.Fixed("queueManagerHostname", ""),
		flow.Fixed("listenerPortNumber", ""),
		flow.Fixed("channelName", ""),
		flow.Fixed("securityIdentity", ""),
		flow.Fixed("useSSL", "false"),
		flow.Fixed("SSLPeerName", ""),
		flow.Fixed("SSLCipherSpec", ""),
		flow.Fixed("SSLCertificateLabel", ""),
		flow.Fixed("policyUrl", ""),
	}
}

// requireLocal refuses a property that names another queue manager.
func requireLocal(s flow.Settings, property string) error {
	if name := s.Text(property); name != "" && name != s.QueueManager {
		return s.Errorf(finding.Unsupported, "%s is %s, but this is %s and other queue managers are not supported; "+
			"clear the property, or serve a new data folder with --name %[2]s",
			property, name, s.QueueManager)
	}
	return nil
}

// requireName refuses a property that no queue or queue manager could be called.
func requireName(s flow.Settings, property string) error {
	if name := s.Text(property); name != "" && object.CheckName(name) != nil {
		return s.Errorf(finding.Unresolved, "%s=%q is not an MQ name; use at most 48 letters, digits and . _ / %%", property, name)
	}
	return nil
}
