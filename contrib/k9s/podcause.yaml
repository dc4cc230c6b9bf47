# Shift-Y ("why") diagnoses the selected object. Copy this file into k9s's plugins folder.
plugins:
  podcause:
    shortCut: Shift-Y
    description: Why (podcause)
    scopes: [pods, deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs, services, persistentvolumeclaims]
    background: false
    command: env
    args:
      # Not --kubeconfig, because this may be a list of files.
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      # k9s pastes its variables into every argument, so this one must hold none: a name would become shell text.
      # The wait keeps the report on the screen, and keeps k9s from taking exit code 1 for a failure.
      - &script 'kubectl-podcause "$@"; printf "\nPress Enter to return to k9s. "; read -r _ || true'
      - podcause
      - --context=$CONTEXT
      - --namespace=$NAMESPACE
      - $RESOURCE_NAME/$NAME

  # These have no namespace, and k9s would pass "-" for one.
  podcause-cluster:
    shortCut: Shift-Y
    description: Why (podcause)
    scopes: [nodes, namespaces]
    background: false
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - *script
      - podcause
      - --context=$CONTEXT
      - $RESOURCE_NAME/$NAME
