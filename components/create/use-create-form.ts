import { kindOfBlueprint } from '@/lib/blueprints/kinds';
import { previewRequest, type PreviewRequest } from '@/lib/control-planes/requests';
import { secondsIn } from '@/lib/duration';
import { labelsFromText } from '@/lib/kube/label-text';
import { refOf } from '@/lib/kube/object';
import { validate } from '@/lib/schemas/validate';
import { useClassChoice } from '../api/queries';
import { usualClass } from '../shared/class-select';
import { useNamespaces } from '../shared/namespace-picker';
import type { Settings } from '../shared/settings-fields';
import { check, type Checked } from '../ui/form';
import { useUrlState } from '../ui/use-url-state';
import type { Picked } from './blueprint-picker';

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
} {
  const [saved, save] = useUrlState<keyof CreateForm>();
  const namespaces = useNamespaces('create').data;
  const orDefault = (value: string | undefined, fallback = ''): string =>
    value === EMPTIED ? '' : (value ?? fallback);
  const namespace = orDefault(saved.namespace, namespaces?.total === 1 ? namespaces.items[0] : '');
  const classes = useClassChoice(namespace.trim());

  const form: CreateForm = {
    name: '',
    deletionPolicy: '',
    labels: '',
    clusterPath: '',
    reattach: '',
    expiresIn: '',
    fromSnapshot: '',
    noControllers: '',
    blueprint: '',
    variant: '',
    ...saved,
    namespace,
    className:
      orDefault(saved.className, usualClass(classes) ?? classes?.items[0]?.name) || (classes?.defaultClass ?? ''),
  };

  function change(changes: Partial<CreateForm>): void {
    const emptied = (['namespace', 'className'] as const)
      .filter((key) => changes[key] === '')
      .map((key) => [key, EMPTIED] as const);
    save({ ...changes, ...Object.fromEntries(emptied) });
  }

  const isNamed = form.namespace.trim() !== '' && form.name.trim() !== '' && classes !== undefined;
  return { form, change, request: isNamed ? check(() => requestFrom(form)) : undefined };
}

function requestFrom(form: CreateForm): PreviewRequest {
  const source = refOf(form.blueprint);
  const settings = form.blueprint
    ? { blueprint: { kind: kindOfBlueprint(source), ...source, variant: form.variant || undefined } }
    : {
        className: form.className || undefined,
        deletionPolicy: form.deletionPolicy || undefined,
        labels: form.labels.trim() ? labelsFromText(form.labels) : undefined,
      };
  return validate(previewRequest, {
    namespace: form.namespace.trim(),
    name: form.name.trim(),
    ...settings,
    expiresIn: secondsIn(form.expiresIn, 'expiresIn'),
    fromSnapshot: form.fromSnapshot || undefined,
    controllers: !form.noControllers,
    clusterPath: form.clusterPath.trim() || undefined,
    reattach: form.clusterPath.trim() && form.reattach ? true : undefined,
  });
}
