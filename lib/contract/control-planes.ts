import { z } from 'zod';
import {
  controlPlaneDetailSchema,
  kubeconfigInfoSchema,
  namePreviewSchema,
  registrationViewSchema,
} from '../control-planes/api';
import {
  controlPlaneParams,
  createQuery,
  createRequest,
  deleteQuery,
  editRequest,
  kubeconfigQuery,
  previewRequest,
  registrationCreate,
  registrationEdit,
  registrationParams,
} from '../control-planes/requests';
import { controllersSchema } from '../controllers/api';
import { broughtBackSchema, deletedPageSchema, deletedQuery } from '../deleted/api';
import { rotationSchema } from '../explore/api';
import { fleetResponseSchema, fleetRowSchema, fleetFilter, fleetQuery } from '../fleet/api';
import { freezeRequest } from '../freeze/api';
import { eventViewSchema, refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { planned, planQuery, planSchema } from '../plan/api';
import { dnsLabel, dryRunQuery, namespaceParams } from '../schemas/fields';
import { deletionPolicy } from '../schemas/kplane';
import { listOf, written } from '../schemas/replies';
import { call, callsWith, CP, type Calls } from './call';

export const controlPlaneCall = callsWith(controlPlaneParams);
const plannedDetail = planned(controlPlaneDetailSchema);

export const CONTROL_PLANE_CALLS = {
  listControlPlanes: call('GET /control-planes', 'List control planes', {
    linked: true,
    query: fleetQuery,
    follows: 'control-planes',
    reply: fleetResponseSchema,
  }),
  exportControlPlanes: call('GET /control-planes.csv', 'Export the filtered list as CSV', {
    linked: true,
    query: fleetFilter,
    lane: 'file',
    produces: 'text/csv',
  }),
  listControlPlanesIn: call(`GET ${CP}`, "List a namespace's control planes", {
    params: namespaceParams,
    query: fleetQuery,
    follows: 'control-planes',
    reply: fleetResponseSchema,
  }),
  previewNames: call('POST /name-previews', 'Preview generated names and collisions', {
    body: previewRequest,
    follows: 'control-planes',
    reply: namePreviewSchema,
  }),
  createControlPlane: call(`POST ${CP}`, 'Create a control plane', {
    params: namespaceParams,
    body: createRequest,
    query: createQuery,
    status: 201,
    reply: planned(fleetRowSchema),
  }),
  getControlPlane: controlPlaneCall(`GET ${CP}/{name}`, 'Get a control plane', {
    follows: 'control-plane',
    reply: controlPlaneDetailSchema,
  }),
  editControlPlane: controlPlaneCall(`PATCH ${CP}/{name}`, 'Edit a control plane', {
    body: editRequest,
    query: planQuery,
    reply: planned(written(controlPlaneDetailSchema)),
  }),
  deleteControlPlane: controlPlaneCall(`DELETE ${CP}/{name}`, 'Delete a control plane', {
    query: deleteQuery,
    reply: namedObject('DeletedControlPlane', {
      ...refSchema.shape,
      clusterPath: z.string(),
      deletionPolicy,
      plan: planSchema,
    }),
  }),
  protectControlPlane: controlPlaneCall(`PUT ${CP}/{name}/protection`, 'Protect a control plane from deletion', {
    query: planQuery,
    reply: plannedDetail,
  }),
  unprotectControlPlane: controlPlaneCall(`DELETE ${CP}/{name}/protection`, "Lift a control plane's protection", {
    query: planQuery,
    reply: plannedDetail,
  }),
  freezeControlPlane: controlPlaneCall(`PUT ${CP}/{name}/freeze`, 'Freeze a control plane, as a platform admin', {
    body: freezeRequest,
    query: planQuery,
    reply: plannedDetail,
  }),
  unfreezeControlPlane: controlPlaneCall(`DELETE ${CP}/{name}/freeze`, "Lift a control plane's freeze", {
    query: planQuery,
    reply: plannedDetail,
  }),
  listDeleted: call('GET /deleted-control-planes', 'List recently deleted control planes', {
    query: deletedQuery,
    follows: 'control-planes',
    reply: deletedPageSchema,
  }),
  bringBack: call(
    'POST /namespaces/{namespace}/deleted-control-planes/{id}/bring-back',
    'Bring a retained control plane back',
    {
      params: namespaceParams.extend({ id: dnsLabel }),
      status: 201,
      reply: broughtBackSchema,
    },
  ),
  listEvents: controlPlaneCall(`GET ${CP}/{name}/events`, "List a control plane's events", {
    follows: 'control-plane',
    reply: listOf('EventList', eventViewSchema),
  }),
  downloadKubeconfig: controlPlaneCall(
    `GET ${CP}/{name}/kubeconfig`,
    'Download a kubeconfig, which for a member is personal by default',
    {
      query: kubeconfigQuery,
      produces: 'application/yaml',
    },
  ),
  describeKubeconfig: controlPlaneCall(
    `GET ${CP}/{name}/kubeconfig/info`,
    "A kubeconfig's context, server and expiry",
    {
      query: kubeconfigQuery,
      follows: 'control-plane',
      reply: kubeconfigInfoSchema,
    },
  ),
  rotateCredentials: controlPlaneCall(`POST ${CP}/{name}/rotate`, "Rotate a control plane's credentials", {
    query: planQuery,
    reply: planned(rotationSchema),
  }),
  startControllers: controlPlaneCall(`POST ${CP}/{name}/controllers`, "Start a control plane's controllers", {
    query: planQuery,
    reply: planned(controllersSchema),
  }),
  listRegistrations: controlPlaneCall(`GET ${CP}/{name}/registrations`, 'List Registrations', {
    follows: 'control-plane',
    reply: listOf('RegistrationList', registrationViewSchema),
  }),
  createRegistration: controlPlaneCall(`POST ${CP}/{name}/registrations`, 'Create a Registration', {
    body: registrationCreate,
    query: dryRunQuery,
    status: 201,
    reply: written(registrationViewSchema),
  }),
  editRegistration: call(`PATCH ${CP}/{name}/registrations/{registration}`, 'Edit a Registration', {
    params: registrationParams,
    body: registrationEdit,
    query: dryRunQuery,
    reply: written(registrationViewSchema),
  }),
  deleteRegistration: call(`DELETE ${CP}/{name}/registrations/{registration}`, 'Delete a Registration', {
    params: registrationParams,
    reply: refSchema,
  }),
} satisfies Calls;
