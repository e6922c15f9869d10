import { expect, test } from 'vitest';
import { AppError } from '@/lib/errors';
import { clientCommands } from './commands';
import { messageFor } from './field-names';

const commands = clientCommands();
const shown = (name, message, field) =>
  messageFor(
    commands.find((each) => each.name() === name),
    new AppError('Invalid', message, { field }),
  );

test.each([
  ['create', 'expiresIn', '--expires-in'],
  ['create', 'className', '--class'],
  ['create', 'fromSnapshot', '--from-snapshot'],
  ['create', 'blueprint.variant', '--blueprint'],
  ['create', 'labels', '--label'],
  ['create', 'name', 'The name'],
  ['extend', 'expiresIn', 'The duration'],
  ['extend', 'keepFor', 'The duration'],
  ['list', 'label', '--selector'],
  ['freeze', 'reason', '--reason'],
  ['schedule', 'snapshotSchedule.every', '--every'],
  ['snapshots', 'controlPlane', 'The name'],
  ['snapshot-limit', 'bytes', '--set'],
  ['restore', 'objects.0.namespace', '--only'],
  ['delete-snapshot', 'id', 'The snapshot'],
  ['create-tenant', 'costCentre', '--cost-centre'],
  ['create-tenant', 'owner.name', '--owner'],
  ['edit-tenant', 'classes.1', '--allowed-classes'],
  ['add-pipeline', 'claims.repository_id', '--claim repository_id'],
  ['create-token', 'expiresIn', '--expires-in'],
  ['get', 'unheardOf', 'unheardOf'],
  ['api', 'name', 'name'],
])('%s calls the field %s "%s"', (command, field, name) => {
  expect(shown(command, `${field} is not valid.`, field)).toBe(`${name} is not valid.`);
});

test('a message that does not begin with its field is left as it is', () => {
  expect(shown('create', 'There is no class named big.', 'className')).toBe('There is no class named big.');
});
