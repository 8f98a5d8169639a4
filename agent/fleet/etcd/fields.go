package etcd

// The field numbers of etcd's rpc.proto, kv.proto and auth.proto, each named after its
// message and its field.
const (
	replyHeader                     = 1 // in every response
	headerClusterID, headerRevision = 1, 3

	kvKey, kvCreated, kvModified, kvValue, kvLease = 1, 2, 3, 5, 6

	spanKey, spanEnd                          = 1, 2 // in requests to read, delete and watch
	rangeLimit, rangeRevision, rangeCountOnly = 3, 4, 9
	rangeReplyKVs, rangeReplyMore             = 2, 3
	putKey, putValue, putLease                = 1, 2, 3

	compareRelation, compareTarget, compareKey, compareEnd = 1, 2, 3, 64
	compareOperand                                         = 4 // plus the number of the target
	opRange, opPut, opDelete, opTxn                        = 1, 2, 3, 4
	txnCompare, txnSuccess, txnFailure                     = 1, 2, 3
	txnReplySucceeded, txnReplyResponses                   = 2, 3

	grantTTL, grantReplyID = 1, 2
	leaseID                = 1 // in requests to keep alive and to revoke
	keepAliveReplyTTL      = 3

	watchCreate                           = 1
	createStartRevision, createProgress   = 3, 4
	watchReplyCreated, watchReplyCanceled = 3, 4
	watchReplyCompacted, watchReplyReason = 5, 6
	watchReplyEvents                      = 11
	eventType, eventKV                    = 1, 2

	authName                                     = 1 // in every request about a user or a role
	userPassword, userOptions, optionsNoPassword = 2, 3, 1
	userRole, userReplyRoles                     = 2, 2
	loginReplyToken                              = 2
	rolePermission, roleReplyPermissions         = 2, 2
	revokeKey, revokeEnd                         = 2, 3
	permissionType, permissionKey, permissionEnd = 1, 2, 3
)
