apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: podcause
resources:
  - namespace.yaml
  - role.yaml
  - account.yaml
  - deployment.yaml
  - network.yaml
