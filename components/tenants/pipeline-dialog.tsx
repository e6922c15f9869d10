import { useState, type ReactNode } from 'react';
import { pipelineRequest } from '@/lib/pipelines/api';
import { claimsOfForm, CI_FORMS, type PipelineForm } from '@/lib/pipelines/form';
import { CI_SYSTEMS, PIPELINE_ROLES, systemOf, type CiSystemName, type PipelineRole } from '@/lib/pipelines/rule';
import { validate } from '@/lib/schemas/validate';
import { write } from '../api/use-change';
import { ChangeDialog } from '../ui/change-dialog';
import { SelectField, TextField } from '../ui/field';
import { check, fieldError } from '../ui/form';
import { RoleField } from './fields';
import { useRefreshTenants, useTenant } from './queries';

const SYSTEMS = Object.entries(CI_SYSTEMS).map(([name, { title }]): [string, string] => [name, title]);

export function PipelineDialog({ issuers }: { issuers: string[] }): ReactNode {
  const tenant = useTenant().name;
  const [name, setName] = useState('');
  const [role, setRole] = useState<PipelineRole>('viewer');
  const [issuer, setIssuer] = useState(issuers[0] ?? '');
  // A change of issuer or system empties the ID, since that number is someone else's repository there.
  const [typed, setTyped] = useState<PipelineForm>({ id: '', branch: '', environment: '', more: '' });
  const edit = (changes: Partial<PipelineForm>): void => setTyped({ ...typed, ...changes });
  const known = systemOf(issuer);
  const system = known ?? typed.system;

  const isBegun = name !== '' && [system && typed.id + typed.branch + typed.environment, typed.more].some(Boolean);
  const { value: body, error } = isBegun
    ? check(() => validate(pipelineRequest, { name, role, issuer, claims: claimsOfForm({ ...typed, system }) }))
    : {};
  const id = system && CI_SYSTEMS[system].id;
  // With the field empty, a faulty ID is one among the further claims.
  const isAboutId = id && ['claims', ...(typed.id.trim() ? [`claims.${id}`] : [])].includes(error?.details.field ?? '');
  const ruleError = error?.details.field === 'claims' ? `These ${error.message}` : undefined;
  const idError = (chosen: CiSystemName): string | undefined =>
    typed.id.trim()
      ? (ruleError ?? fieldError(error, `claims.${id}`))
      : `Without it, this could let in any ${CI_SYSTEMS[chosen].noun}. ${CI_FORMS[chosen].idHint}`;
  return (
    <ChangeDialog
      title={`Add a pipeline to ${tenant}`}
      verb="Add"
      change={body && write('POST /tenants/{name}/pipelines', { params: { name: tenant }, body })}
      onDone={useRefreshTenants()}
    >
      <TextField
        label="Name"
        placeholder="previews"
        value={name}
        onChange={setName}
        error={fieldError(error, 'name')}
      />
      <RoleField options={PIPELINE_ROLES} value={role} onChange={setRole} />
      <SelectField
        label="Issuer"
        hint={known ? `This is ${CI_SYSTEMS[known].title}.` : 'A platform admin decides which issuers are allowed.'}
        options={issuers}
        value={issuer}
        onChange={(chosen) => {
          setIssuer(chosen);
          edit({ id: '' });
        }}
      />
      {!known && (
        <SelectField
          label="CI system"
          none="Another"
          options={SYSTEMS}
          value={typed.system ?? ''}
          onChange={(chosen) => edit({ id: '', system: (chosen || undefined) as CiSystemName | undefined })}
        />
      )}
      {system && (
        <>
          <TextField
            label={CI_FORMS[system].idLabel}
            hint={CI_FORMS[system].idHint}
            inputMode="numeric"
            value={typed.id}
            onChange={(value) => edit({ id: value })}
            error={isAboutId ? idError(system) : undefined}
          />
          <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
            <TextField
              label="Branch"
              placeholder="Any"
              hint="Leave it empty for pull requests."
              value={typed.branch}
              onChange={(branch) => edit({ branch })}
              error={typed.branch ? fieldError(error, 'claims.ref') : undefined}
            />
            <TextField
              label="Environment"
              placeholder="Any"
              value={typed.environment}
              onChange={(environment) => edit({ environment })}
              error={typed.environment ? fieldError(error, 'claims.environment') : undefined}
            />
          </div>
        </>
      )}
      <TextField
        label={system ? 'Further claims' : 'Claims'}
        rows={2}
        placeholder={system ? CI_FORMS[system].example : 'sub=system:serviceaccount:ci:deployer'}
        hint="One CLAIM=VALUE on each line. A job's token must have them all, exactly."
        value={typed.more}
        onChange={(more) => edit({ more })}
        error={typed.more && !isAboutId ? (ruleError ?? fieldError(error, 'claims')) : undefined}
      />
    </ChangeDialog>
  );
}
