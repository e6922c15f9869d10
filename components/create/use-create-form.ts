import type { BlueprintView } from '@/lib/blueprints/api';
import { kindOfBlueprint } from '@/lib/blueprints/kinds';
import { NO_BLUEPRINT, offeredAmong, startingChoice, type Picked } from '@/lib/blueprints/offer';
import { previewRequest, type PreviewRequest } from '@/lib/control-planes/requests';
import { secondsIn } from '@/lib/duration';
import { labelFault } from '@/lib/kube/dns';
import { labelsFromText } from '@/lib/kube/label-text';
import { refOf } from '@/lib/kube/object';
import { validate } from '@/lib/schemas/validate';
import { useCall } from '../api/client';
import { AS_TYPED, useClassChoice } from '../api/queries';
import { usualClass } from '../shared/class-select';
import { useNamespaces } from '../shared/namespace-picker';
import type { Settings } from '../shared/settings-fields';
import { check, type Checked } from '../ui/form';
import { useUrlState } from '../ui/use-url-state';

export interface CreateForm extends Settings, Picked {
  namespace: string;
  name: string;
  clusterPath: string;
  reattach: string;
  expiresIn: string;
  fromSnapshot: string;
  /** Set once controllers have been turned off. */
  noControllers: string;
  /** Set for a newcomer, who is led on to kubectl. */
  first?: string;
}

/** In the URL, which drops empty values, this marks a field that was emptied on purpose and so takes no default. */
const EMPTIED = '.';

/** The form lives in the URL, so a reload or a new sign-in keeps it. `request` is undefined until it names something. */
export function useCreateForm(): {
  form: CreateForm;
  change(changes: Partial<CreateForm>): void;
  request?: Checked<PreviewRequest>;
  offered: BlueprintView[];
  /** The blueprints are this tenant's, so the one that the form starts with will not change by itself. */
  isSettled: boolean;
} {
  const [saved, save] = useUrlState<keyof CreateForm>();
  const namespaces = useNamespaces('create').data;
  const orDefault = (value: string | undefined, fallback = ''): string =>
    value === EMPTIED ? '' : (value ?? fallback);
  const namespace = orDefault(saved.namespace, namespaces?.total === 1 ? namespaces.items[0] : '');
  const classes = useClassChoice(namespace.trim());

  const hasTenant = !labelFault(namespace.trim());
  const blueprints = useCall('GET /blueprints', { query: hasTenant ? { namespace: namespace.trim() } : {} }, AS_TYPED);
  const offered = offeredAmong(blueprints.data?.items ?? [], hasTenant);
  // A link that brings data or settings of its own, as a clone's does, must not have a blueprint's put on top.
  const bringsOwn = saved.fromSnapshot ?? saved.clusterPath ?? saved.className ?? saved.deletionPolicy;
  const picked = saved.blueprint
    ? { blueprint: orDefault(saved.blueprint), variant: saved.variant ?? '' }
    : bringsOwn
      ? NO_BLUEPRINT
      : startingChoice(offered);

  const form: CreateForm = {
    name: '',
    deletionPolicy: '',
    labels: '',
    clusterPath: '',
    reattach: '',
    expiresIn: '',
    fromSnapshot: '',
    noControllers: '',
    ...saved,
    ...picked,
    namespace,
    className:
      orDefault(saved.className, usualClass(classes) ?? classes?.items[0]?.name) || (classes?.defaultClass ?? ''),
  };

  function change(changes: Partial<CreateForm>): void {
    // Editing one of these must not make the form start over with another blueprint, or with none.
    const decidesBlueprint = ['fromSnapshot', 'clusterPath', 'deletionPolicy'].some((key) => key in changes);
    const next: Partial<CreateForm> = { ...(decidesBlueprint && picked), ...changes };
    const emptied = (['namespace', 'className', 'blueprint'] as const)
      .filter((key) => next[key] === '')
      .map((key) => [key, EMPTIED] as const);
    save({ ...next, ...Object.fromEntries(emptied) });
  }

  const isNamed =
    form.namespace.trim() !== '' && form.name.trim() !== '' && classes !== undefined && !blueprints.isPending;
  const request = isNamed ? check(() => requestFrom(form)) : undefined;
  return { form, change, request, offered, isSettled: !blueprints.isPlaceholderData };
}

function requestFrom(form: CreateForm): PreviewRequest {
  const source = refOf(form.blueprint);
  const settings = form.blueprint
    ? { blueprint: { kind: kindOfBlueprint(source), ...source, variant: form.variant || undefined } }
    : {
        className: form.className || undefined,
        deletionPolicy: form.deletionPolicy || undefined,
      };
  return validate(previewRequest, {
    namespace: form.namespace.trim(),
    name: form.name.trim(),
    ...settings,
    labels: form.labels.trim() ? labelsFromText(form.labels) : undefined,
    expiresIn: secondsIn(form.expiresIn, 'expiresIn'),
    fromSnapshot: form.fromSnapshot || undefined,
    controllers: !form.noControllers,
    clusterPath: form.clusterPath.trim() || undefined,
    reattach: form.clusterPath.trim() && form.reattach ? true : undefined,
  });
}
