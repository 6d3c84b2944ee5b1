<farm><cow no="1"/><cow no="2"/><barn><hen no="1"><egg/><egg/></hen><hen no="2"/><hen no="3"/></barn></farm>
