export { deleteRegistration as DELETE, editRegistration as PATCH } from '@/server/registrations/commands';
