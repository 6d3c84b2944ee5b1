<Envelope><Body><Fault><faultstring>busy</faultstring></Fault></Body></Envelope>
