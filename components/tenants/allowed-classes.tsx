import { useState, type ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { useClasses } from '../api/queries';
import { write } from '../api/use-change';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Checkbox, CheckboxSet } from '../ui/field';
import { Tag } from '../ui/status';
import { useRefreshTenants, useTenant } from './queries';

export function AllowedClassesCard(): ReactNode {
  const { allowedClasses, denied } = useTenant();
  const { own, effective } = allowedClasses;
  // A list from Git may be applied before its classes, so a misspelt name is not refused there.
  const existing = useClasses()?.map((each) => each.name);
  const missing = (existing && effective?.filter((name) => !existing.includes(name))) ?? [];
  const action = (
    <DialogButton denied={denied.allowedClasses} dialog={<AllowedClassesDialog />}>
      Change classes
    </DialogButton>
  );
  return (
    <Card title="Allowed classes" action={action}>
      {effective === null && <p className="text-muted">Its control planes may use any class.</p>}
      {effective?.length === 0 && (
        <Callout tone="warn">It may use no class, so it can get no new control plane.</Callout>
      )}
      {effective && effective.length > 0 && (
        <>
          <div className="flex flex-wrap gap-1">
            {effective.map((name) => (
              <Tag key={name}>{name}</Tag>
            ))}
          </div>
          {missing.length > 0 && (
            <Callout tone="warn">
              There is no class named {listSome(missing)}. Correct the list, or ask a platform admin to add the class.
            </Callout>
          )}
          <p className="text-muted">
            {own ? 'Its projects inherit this list, and can only narrow it.' : 'It inherits this list from above.'}
          </p>
        </>
      )}
    </Card>
  );
}

function AllowedClassesDialog(): ReactNode {
  const { name, allowedClasses } = useTenant();
  const { own, inherited, effective } = allowedClasses;
  const existing = useClasses()?.map((each) => each.name) ?? [];
  const options = [...new Set([...existing, ...(own ?? [])])].filter((each) => inherited?.includes(each) ?? true);
  // Until it is edited the form follows the tenant, so that saving cannot undo what someone else has set meanwhile.
  const [edited, setClasses] = useState<string[] | null>();
  const classes = edited === undefined ? own && effective : edited;
  return (
    <ChangeDialog
      title={`Classes of ${name}`}
      change={write('PUT /tenants/{name}/allowed-classes', { params: { name }, body: { classes } })}
      isConfirmed={() => edited !== undefined}
      onDone={useRefreshTenants()}
    >
      {(result) => (
        <>
          <Checkbox value={classes !== null} onChange={(isHeld) => setClasses(isHeld ? options : null)}>
            Hold it and its projects to a list of classes
          </Checkbox>
          {classes ? (
            <CheckboxSet legend="Classes that it may use" options={options} value={classes} onChange={setClasses} />
          ) : (
            <p className="text-muted">It may use {inherited ? 'the classes that its parent may' : 'any class'}.</p>
          )}
          {classes?.length === 0 && <Callout tone="warn">With no class, it can get no new control plane.</Callout>}
          {result && result.projectsWithoutClass > 0 && (
            <Callout tone="warn">
              This leaves {plural(result.projectsWithoutClass, 'project')} with no class, and so unable to get a new
              control plane. Change the list of each such project to include one of these.
            </Callout>
          )}
          {result && result.newlyOutside > 0 && (
            <Callout tone="warn">
              This leaves {plural(result.newlyOutside, 'control plane')} without an allowed class. Each keeps running,
              and gets a finding.
            </Callout>
          )}
        </>
      )}
    </ChangeDialog>
  );
}
