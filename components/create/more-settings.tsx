import clsx from 'clsx';
import { ChevronRight } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { withoutExpiry } from '@/lib/classes/words';
import type { NamePreview } from '@/lib/control-planes/api';
import { WITHOUT_CONTROLLERS } from '@/lib/control-planes/words';
import { useClassChoice, useSession } from '../api/queries';
import { LabelsField, SettingsFields } from '../shared/settings-fields';
import { Checkbox, TextField } from '../ui/field';
import type { Bind } from '../ui/form';
import { Yaml } from '../ui/yaml';
import { PatchEffects } from './patch-effects';
import type { CreateForm } from './use-create-form';

const WITH_CONTROLLERS =
  'They finish deletions, enforce quotas and make Pods for Deployments. They sleep while nobody uses the control plane.';

interface Props {
  form: CreateForm;
  bind: Bind<CreateForm>;
  edit(changes: Partial<CreateForm>): void;
  preview: NamePreview | undefined;
  hasPathField: boolean;
  isOpen: boolean;
  onToggle(): void;
}

/** Everything that most people leave as it is. */
export function MoreSettings({ isOpen, onToggle, ...props }: Props): ReactNode {
  const id = useId();
  return (
    <section aria-label="Settings">
      <button
        type="button"
        aria-expanded={isOpen}
        aria-controls={id}
        onClick={onToggle}
        className="flex items-start gap-1.5 rounded py-1 text-left hover:text-accent"
      >
        <ChevronRight aria-hidden className={clsx('mt-0.5 size-4 shrink-0 text-muted', isOpen && 'rotate-90')} />
        <span>
          <span className="mr-1 font-medium">More settings</span>{' '}
          <span className="text-muted">Class, deletion policy, labels, expiry and YAML</span>
        </span>
      </button>
      <div id={id} className="mt-3 grid grid-cols-1 gap-4 empty:hidden sm:ml-2 sm:border-l sm:pl-3.5">
        {isOpen && <Fields {...props} />}
      </div>
    </section>
  );
}

function Fields({ form, bind, edit, preview, hasPathField }: Omit<Props, 'isOpen' | 'onToggle'>): ReactNode {
  const isAdmin = useSession().data?.platformAdmin;
  const offersRetained =
    form.reattach ||
    (form.clusterPath && !isAdmin) ||
    preview?.problems.some(({ code }) => code === 'ClusterPathClaimed');
  return (
    <>
      {form.blueprint ? (
        <>
          <p className="wrap-anywhere text-muted">
            The class and the deletion policy come from the blueprint <code>{form.blueprint}</code>. To set them
            yourself, choose &quot;No blueprint&quot;.
          </p>
          <LabelsField hint="They are added to the blueprint's own." {...bind('labels')} />
        </>
      ) : (
        <SettingsFields namespace={form.namespace.trim()} bind={bind} />
      )}
      <TextField label="Expires in" placeholder="2h" hint={<ExpiryHint {...form} />} {...bind('expiresIn')} />
      <div className="grid gap-1">
        <Checkbox value={!form.noControllers} onChange={(isOn) => edit({ noControllers: isOn ? '' : 'yes' })}>
          Run controllers and a scheduler
        </Checkbox>
        <p className="pl-6 text-xs text-muted">
          {form.noControllers ? WITHOUT_CONTROLLERS : WITH_CONTROLLERS}{' '}
          {!form.noControllers && form.fromSnapshot && 'In a clone they wait until an owner starts them.'}
        </p>
      </div>
      {hasPathField && (
        <TextField
          label="Cluster path"
          hint={`${isAdmin ? 'Only platform admins can choose one.' : 'This is where its retained data is.'} Leave it empty, and Planedeck picks a unique one.`}
          {...bind('clusterPath')}
          onChange={(clusterPath) => edit({ clusterPath, reattach: '' })}
        />
      )}
      {offersRetained && (
        <Checkbox value={form.reattach !== ''} onChange={(isOn) => edit({ reattach: isOn ? 'yes' : '' })}>
          Give the data retained at this path to this control plane
        </Checkbox>
      )}
      {preview && <Yaml text={preview.yaml} fileName={`${form.name.trim()}.yaml`} />}
      {preview && <PatchEffects patches={preview.patches} />}
    </>
  );
}

function ExpiryHint(form: { namespace: string; className: string; blueprint: string }): ReactNode {
  const choice = useClassChoice(form.namespace.trim());
  const itsClass = choice?.items.find(({ name }) => name === (form.className || choice.defaultClass));
  const otherwise = form.blueprint ? 'the blueprint and its class decide' : choice && withoutExpiry(itsClass);
  return `Such as 90m, 12h or 30d.${otherwise ? ` Leave it empty, and ${otherwise}.` : ''}`;
}
