# The steps make Bucket receipts, with the finalizer of an operator that is long gone, and delete this namespace.
# want: leftovers/bucket/receipts finalizer-orphaned names=depot.example.org/empty-bucket
# want: leftovers/namespace/leftovers namespace-content-remains confidence=confirmed under=finalizer-orphaned names=receipts
# silent: leftovers/namespace/leftovers apiservice-unavailable
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buckets.depot.example.org}
spec:
  group: depot.example.org
  scope: Namespaced
  names: {kind: Bucket, plural: buckets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
