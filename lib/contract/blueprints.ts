import {
  BLUEPRINT_PARAMS,
  blueprintCreate,
  blueprintDetailSchema,
  blueprintListSchema,
  blueprintQuery,
  blueprintReplace,
  blueprintViewSchema,
  lineageReplySchema,
  updateRequest,
} from '../blueprints/api';
import { refSchema } from '../kube/api';
import { planned, planQuery } from '../plan/api';
import { namespaceParams } from '../schemas/fields';
import { written } from '../schemas/replies';
import { call, CP, type Calls } from './call';
import { controlPlaneCall } from './control-planes';

const savedBlueprint = planned(written(blueprintViewSchema));

export const BLUEPRINT_CALLS = {
  listBlueprints: call('GET /blueprints', 'List the blueprints that the caller can see, or those open to a namespace', {
    query: blueprintQuery,
    follows: 'control-planes',
    reply: blueprintListSchema,
  }),
  createBlueprint: call('POST /namespaces/{namespace}/blueprints', 'Create a Blueprint', {
    params: namespaceParams,
    body: blueprintCreate('Namespaced'),
    query: planQuery,
    status: 201,
    reply: savedBlueprint,
  }),
  getBlueprint: call('GET /namespaces/{namespace}/blueprints/{name}', 'Get a Blueprint', {
    params: BLUEPRINT_PARAMS.Namespaced,
    follows: 'control-planes',
    reply: blueprintDetailSchema,
  }),
  replaceBlueprint: call('PUT /namespaces/{namespace}/blueprints/{name}', "Replace a Blueprint's spec", {
    params: BLUEPRINT_PARAMS.Namespaced,
    body: blueprintReplace('Namespaced'),
    query: planQuery,
    reply: savedBlueprint,
  }),
  deleteBlueprint: call('DELETE /namespaces/{namespace}/blueprints/{name}', 'Delete a Blueprint that is not in use', {
    params: BLUEPRINT_PARAMS.Namespaced,
    reply: refSchema,
  }),
  createClusterBlueprint: call('POST /cluster-blueprints', 'Create a ClusterBlueprint', {
    body: blueprintCreate('Cluster'),
    query: planQuery,
    status: 201,
    reply: savedBlueprint,
  }),
  getClusterBlueprint: call('GET /cluster-blueprints/{name}', 'Get a ClusterBlueprint', {
    params: BLUEPRINT_PARAMS.Cluster,
    follows: 'control-planes',
    reply: blueprintDetailSchema,
  }),
  replaceClusterBlueprint: call('PUT /cluster-blueprints/{name}', "Replace a ClusterBlueprint's spec", {
    params: BLUEPRINT_PARAMS.Cluster,
    body: blueprintReplace('Cluster'),
    query: planQuery,
    reply: savedBlueprint,
  }),
  deleteClusterBlueprint: call('DELETE /cluster-blueprints/{name}', 'Delete a ClusterBlueprint that is not in use', {
    params: BLUEPRINT_PARAMS.Cluster,
    reply: refSchema,
  }),
  getLineage: controlPlaneCall(`GET ${CP}/{name}/blueprint`, 'Compare a control plane with its blueprint', {
    follows: 'control-plane',
    reply: lineageReplySchema,
  }),
  updateFromBlueprint: controlPlaneCall(`POST ${CP}/{name}/blueprint`, 'Update a control plane from its blueprint', {
    body: updateRequest,
    query: planQuery.pick({ confirm: true }),
    reply: lineageReplySchema,
  }),
  detachFromBlueprint: controlPlaneCall(`DELETE ${CP}/{name}/blueprint`, 'Detach a control plane from its blueprint', {
    reply: lineageReplySchema,
  }),
} satisfies Calls;
